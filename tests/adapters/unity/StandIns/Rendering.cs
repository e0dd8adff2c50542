// UnityEngine's materials, renderers and terrains, as data. Draw calls are only listed.
using System;
using System.Collections.Generic;
using System.Linq;

namespace UnityEngine.Rendering
{
    public enum BlendMode { Zero, One, DstColor }
    public enum CompareFunction { Always = 8 }
    public enum CullMode { Off }
    public enum RenderQueue { AlphaTest = 2450, GeometryLast = 2500 }
}

namespace UnityEngine
{
    public enum ColorSpace { Gamma, Linear }
    public enum LineAlignment { View, TransformZ }
    public enum SpriteDrawMode { Simple, Sliced }
    public static class QualitySettings { public static ColorSpace activeColorSpace = ColorSpace.Linear; }
    public static class Resources { public static T Load<T>(string path) where T : new() => new T(); }
    public class Shader : Object { }
    public struct BoneWeight { public int boneIndex0; }
    public struct LOD { public Renderer[] renderers; }
    public class LODGroup : Component { public LOD[] Levels; public LOD[] GetLODs() => Levels; }
    public class Sprite : Object { public Vector2[] vertices, uv; public ushort[] triangles; public Texture texture; }
    public class MeshFilter : Component { public Mesh sharedMesh; }

    public class Material : Object
    {
        public readonly Dictionary<string, object> Values = new Dictionary<string, object>();
        public int renderQueue = 2000;
        public string[] shaderKeywords = new string[0];
        public string RenderType = "Opaque";
        public Vector2 Tiling = new Vector2(1, 1), Offset; // of all its textures
        public Material(Shader shader) { }
        public bool HasProperty(string name) => Values.ContainsKey(name);
        public bool IsKeywordEnabled(string keyword) => shaderKeywords.Contains(keyword);
        public string GetTag(string tag, bool searchFallbacks) => tag == "RenderType" ? RenderType : "";
        public float GetFloat(string name) => (float)Values[name];
        public Color GetColor(string name) => (Color)Values[name];
        public Texture GetTexture(string name) => (Texture)Values[name];
        public Vector2 GetTextureScale(string name) => Tiling;
        public Vector2 GetTextureOffset(string name) => Offset;
        public void SetFloat(string name, float value) { Values[name] = value; }
        public void SetVector(string name, Vector4 value) { Values[name] = value; }
    }

    public class MaterialPropertyBlock
    {
        public void Clear() { }
        public void SetFloat(string name, float value) { }
        public void SetVector(string name, Vector4 value) { }
        public void SetTexture(string name, Texture value) { }
    }

    public class Renderer : Component
    {
        public Material[] sharedMaterials = { new Material(null) };
        public bool enabled = true, isPartOfStaticBatch;
        public bool isVisible = true;
        public Bounds localBounds = new Bounds(Vector3.zero, Vector3.one);
        public virtual Bounds bounds => new Bounds(transform.TransformPoint(localBounds.center), Vector3.Scale(localBounds.size, transform.lossyScale));
        public Matrix4x4 localToWorldMatrix => isPartOfStaticBatch ? Matrix4x4.Scale(Vector3.one) : transform.localToWorldMatrix;
        public void GetSharedMaterials(List<Material> into) { into.Clear(); into.AddRange(sharedMaterials); }
    }

    /// <summary>Not in Unity, whose lines and trails each declare these.</summary>
    public abstract class PathRenderer : Renderer
    {
        public Vector3[] Points = new Vector3[0];
        public float startWidth = 0.01f, endWidth = 0.01f;
        public LineAlignment alignment;
        public int positionCount => Points.Length;
        public int GetPositions(Vector3[] into) { Points.CopyTo(into, 0); return Points.Length; }
        protected virtual bool IsInWorld => true;

        public override Bounds bounds => Points.Select(point => new Bounds(IsInWorld ? point : transform.TransformPoint(point), Vector3.zero))
            .DefaultIfEmpty().Aggregate((all, one) => { all.Encapsulate(one); return all; });
    }

    public class MeshRenderer : Renderer { public int subMeshStartIndex; }
    public class SpriteRenderer : Renderer { public Sprite sprite; public bool flipX, flipY; public SpriteDrawMode drawMode; public Vector2 size; public Color color = Color.white; }
    public class ParticleSystemRenderer : Renderer { }
    public class LineRenderer : PathRenderer { public bool loop, useWorldSpace = true; protected override bool IsInWorld => useWorldSpace; }
    public class TrailRenderer : PathRenderer { }
    public class ParticleSystem : Component { public int particleCount; }
    public class Cloth : Component { public bool enabled = true; public Vector3[] vertices; }

    /// <summary>Each vertex has one bone. Baking leaves cloth out.</summary>
    public class SkinnedMeshRenderer : Renderer
    {
        readonly Dictionary<int, float> weights = new Dictionary<int, float>();
        public Mesh sharedMesh;
        public Transform rootBone;
        public Transform[] bones = new Transform[0], OptimisedBones;
        public int Bakes;
        public float GetBlendShapeWeight(int index) => weights.ContainsKey(index) ? weights[index] : 0;
        public void SetBlendShapeWeight(int index, float weight) { weights[index] = weight; }

        public void BakeMesh(Mesh into)
        {
            Bakes++;
            Transform[] skeleton = OptimisedBones ?? bones;
            into.vertices = sharedMesh.Points.Select((point, index) =>
            {
                foreach (var weight in weights) point += sharedMesh.BlendShapes[weight.Key][index] * (weight.Value / 100);
                int bone = skeleton.Length > 0 ? sharedMesh.boneWeights[index].boneIndex0 : -1;
                point = bone < 0 ? transform.TransformPoint(point) : skeleton[bone].TransformPoint(sharedMesh.bindposes[bone].MultiplyPoint3x4(point));
                return Quaternion.Inverse(transform.rotation) * (point - transform.position);
            }).ToArray();
        }
    }

    public struct TreeInstance { public Vector3 position; public float widthScale, heightScale, rotation; public int prototypeIndex; }
    public class TreePrototype { public GameObject prefab; }

    public static class TerrainCallbacks
    {
        public static Action<Terrain, RectInt, bool> heightmapChanged;
        public static Action<Terrain, string, RectInt, bool> textureChanged;
    }

    public class Terrain : Component
    {
        public static Terrain[] activeTerrains = new Terrain[0];
        public TerrainData terrainData;
        public bool isActiveAndEnabled = true, drawHeightmap = true, drawTreesAndFoliage = true;
        public Vector3 GetPosition() => transform.position;
    }

    /// <summary>Both arrays are by z, then x.</summary>
    public class TerrainData : Object
    {
        public float[,] Heights;
        public bool[,] IsSurface;
        public Vector3 size;
        public const string HolesTextureName = "holes";
        public TreeInstance[] Trees = new TreeInstance[0];
        public TreePrototype[] treePrototypes = new TreePrototype[0];
        public TreeInstance[] treeInstances => Trees.ToArray();
        public int treeInstanceCount => Trees.Length;
        public TreeInstance GetTreeInstance(int index) => Trees[index];
        public int heightmapResolution => Heights.GetLength(0);
        public float[,] GetHeights(int x, int z, int width, int height) => Heights;
        public bool[,] GetHoles(int x, int z, int width, int height) => IsSurface;
    }

    public static partial class Graphics
    {
        /// <summary>The materials of this frame's draw calls.</summary>
        public static readonly List<Material> Drawn = new List<Material>();

        public static void DrawMesh(Mesh mesh, Matrix4x4 pose, Material material, int layer, Camera camera, int subMesh,
            MaterialPropertyBlock properties, bool castShadows, bool receiveShadows) => Drawn.Add(material);
    }
}
