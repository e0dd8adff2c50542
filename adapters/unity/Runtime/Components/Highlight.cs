using System;
using System.Collections.Generic;
using UnityEngine;
using UnityEngine.Rendering;

namespace Gazecue
{
    /// <summary>
    /// Draws an object's meshes twice more: a coloured filter, which shows on bright surfaces, and a
    /// glow, which shows on dark and textured ones. The object's own materials are never touched.
    /// </summary>
    sealed class Highlight : IDisposable
    {
        const float FilterDepth = 0.7f, Glow = 0.5f, RimGain = 1;
        const float GlowWhiteness = 0.35f; // so that it also shows on a thing of its own colour
        const int Queue = 3100; // after glass, which would otherwise be drawn over its own highlight

        readonly Material filter = HeadSigns.CueMaterial(BlendMode.DstColor, BlendMode.Zero, Queue);
        readonly Material glow = HeadSigns.CueMaterial(BlendMode.One, BlendMode.One, Queue + 1);
        readonly MaterialPropertyBlock cutOut = new MaterialPropertyBlock();
        readonly Dictionary<Renderer, Mesh> posed = new Dictionary<Renderer, Mesh>();
        readonly List<Material> materials = new List<Material>();
        readonly List<Component> drawers;
        readonly Dictionary<int, Mesh> polygons = new Dictionary<int, Mesh>(); // by their number of sides

        public Highlight(Transform root) { drawers = Renderers.DrawersBelow(root); }

        /// <summary>For one frame.</summary>
        public void Draw(Color colour, float strength)
        {
            // Amounts are as seen, and rise faster than the strength so that a subtle cue stays subtle.
            float amount = strength * (0.25f + 0.75f * strength * strength);
            bool linear = QualitySettings.activeColorSpace == ColorSpace.Linear;
            Color pale = Color.Lerp(colour, Color.white, GlowWhiteness);
            Color passed = Color.Lerp(Color.white, colour, FilterDepth * amount), added = pale * (Glow * amount);
            filter.SetVector("_CueColour", linear ? passed.linear : passed);
            glow.SetVector("_CueColour", linear ? pale.linear * (Glow * Mathf.Pow(amount, 1.7f)) : added); // a little light shows much in the dark
            glow.SetFloat("_RimGain", RimGain);
#if GAZECUE_UI
            Transform litPanel = null; // what is on it would be lit twice
#endif
            foreach (Component drawer in drawers)
            {
                if (Renderers.IsShown(drawer as Renderer)) Draw((Renderer)drawer);
#if GAZECUE_UI
                var graphic = drawer as UnityEngine.UI.Graphic;
                if (graphic == null || !graphic.isActiveAndEnabled || (litPanel != null && graphic.transform.IsChildOf(litPanel))) continue;
                litPanel = graphic.transform;
                DrawFlat(4, litPanel.localToWorldMatrix, UiSource.Area(graphic.rectTransform), drawer);
#endif
            }
        }

        public void Dispose()
        {
            UnityEngine.Object.Destroy(filter);
            UnityEngine.Object.Destroy(glow);
            foreach (Mesh mesh in posed.Values) UnityEngine.Object.Destroy(mesh);
            foreach (Mesh mesh in polygons.Values) UnityEngine.Object.Destroy(mesh);
        }

        void Draw(Renderer part)
        {
            if (ParticleSource.Takes(part) && GazecueHeadset.Current != null)
            {
                Quaternion facing = GazecueHeadset.Current.transform.rotation;
                Vector3 size = part.bounds.size;
                DrawFlat(32, Matrix4x4.TRS(part.bounds.center, facing, Vector3.one), new Bounds(Vector3.zero, new Vector3(Mathf.Max(size.x, size.z), size.y, 0)), part);
            }
            Mesh mesh = Renderers.MeshOf(part);
            Matrix4x4 pose = part.localToWorldMatrix; // the identity in a static batch
            var skin = part as SkinnedMeshRenderer;
            var sprite = part as SpriteRenderer;
            if (skin != null && mesh != null)
            {
                skin.BakeMesh(mesh = Scratch(part));
                pose = part.transform.Unscaled();
            }
            else if (sprite != null && sprite.sprite != null)
            {
                mesh = Scratch(part);
                mesh.Clear();
                mesh.vertices = Array.ConvertAll(sprite.sprite.vertices, corner => (Vector3)corner);
                mesh.uv = sprite.sprite.uv;
                mesh.SetTriangles(Array.ConvertAll(sprite.sprite.triangles, index => (int)index), 0);
                pose = pose * Matrix4x4.Scale(new Vector3(sprite.flipX ? -1 : 1, sprite.flipY ? -1 : 1, 1));
            }
            if (mesh == null) return;
            part.GetSharedMaterials(materials);
            int first = Renderers.FirstSubMesh(part);
            for (int index = 0; index < materials.Count && first + index < mesh.subMeshCount; index++)
            {
                CutLike(materials[index], sprite != null ? sprite.sprite.texture : null);
                DrawTwice(mesh, pose, first + index, part);
            }
        }

        // For what has no mesh to draw again: a regular polygon that is as wide and as high as the area.
        void DrawFlat(int sides, Matrix4x4 frame, Bounds area, Component drawer)
        {
            if (!polygons.ContainsKey(sides)) polygons[sides] = Polygon(sides);
            cutOut.Clear();
            DrawTwice(polygons[sides], frame * Matrix4x4.TRS(area.center, Quaternion.identity, new Vector3(area.size.x, area.size.y, 1)), 0, drawer);
        }

        void DrawTwice(Mesh mesh, Matrix4x4 pose, int subMesh, Component drawer)
        {
            Graphics.DrawMesh(mesh, pose, filter, drawer.gameObject.layer, null, subMesh, cutOut, false, false);
            Graphics.DrawMesh(mesh, pose, glow, drawer.gameObject.layer, null, subMesh, cutOut, false, false);
        }

        // With a face to either side.
        static Mesh Polygon(int sides)
        {
            var corners = new Vector3[sides];
            var fan = new List<int>();
            float half = 180f / sides * Mathf.Deg2Rad;
            for (int index = 0; index < sides; index++)
            {
                corners[index] = new Vector3(Mathf.Cos((2 * index + 1) * half), Mathf.Sin((2 * index + 1) * half), 0) * (0.5f / Mathf.Cos(half));
                if (index >= 2) fan.AddRange(new[] { 0, index - 1, index, 0, index, index - 1 });
            }
            var mesh = new Mesh { vertices = corners, normals = Array.ConvertAll(corners, corner => Vector3.forward) };
            mesh.SetTriangles(fan.ToArray(), 0);
            return mesh;
        }

        // Leaves, lettering and sprites are highlighted without the quads that they are drawn on.
        void CutLike(Material own, Texture picture)
        {
            cutOut.Clear();
            bool isGlass = Renderers.IsGlass(own), isCut = own != null && KnownMaterial.Of(own).IsCut(own, Time.unscaledTimeAsDouble);
            CutOut cut = picture == null && (isGlass || isCut) ? CutOut.Of(own) : new CutOut { Texture = picture, Scale = new Vector2(1, 1), Cutoff = 0.5f };
            if (cut.Texture == null) return;
            cutOut.SetTexture("_MainTex", cut.Texture);
            cutOut.SetVector("_MainTex_ST", new Vector4(cut.Scale.x, cut.Scale.y, cut.Offset.x, cut.Offset.y));
            cutOut.SetFloat("_Cutoff", isGlass ? 0.05f : cut.Cutoff);
        }

        Mesh Scratch(Renderer part)
        {
            Mesh mesh;
            return posed.TryGetValue(part, out mesh) ? mesh : posed[part] = new Mesh();
        }
    }
}
