using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using UnityEngine;
using UnityEngine.Rendering;

namespace Gazecue
{
    /// <summary>A rigid piece of an object: triangles, or else a box, that follow one Transform.</summary>
    sealed class Part
    {
        /// <summary>One of the two draws it.</summary>
        public Renderer Renderer;
        public Terrain Terrain;

        /// <summary>Null is the world, as for a static batch.</summary>
        public Transform Frame;
        public TriangleMesh Mesh;
        public Bounds Box;
        public bool Hides = true;
        public string Id;

        public bool IsShown { get { return Terrain != null ? Terrain.isActiveAndEnabled && Terrain.drawHeightmap : Renderer != null && ObjectParts.IsShown(Renderer); } }
    }

    /// <summary>Turns the renderers and terrains under a Transform into shapes for the engine.</summary>
    static class ObjectParts
    {
        sealed class Piece
        {
            public int Bone;
            public bool Glass;
            public TriangleMesh Mesh;
        }

        // A thousand chairs read their mesh once. The inner key says which submeshes, and which are glass.
        static readonly ConditionalWeakTable<Mesh, Dictionary<string, List<Piece>>> pieces =
            new ConditionalWeakTable<Mesh, Dictionary<string, List<Piece>>>();

        /// <summary>The renderers here and below, at their finest level of detail, leaving out the camera's.</summary>
        public static List<Renderer> Renderers(Transform root, Func<Transform, bool> isLeftOut)
        {
            List<Renderer> found = Gather(root, isLeftOut, new List<Renderer>());
            foreach (LODGroup group in root.GetComponentsInChildren<LODGroup>(true))
            {
                LOD[] levels = group.GetLODs();
                foreach (Renderer coarse in levels.Skip(1).SelectMany(level => level.renderers))
                    if (!levels[0].renderers.Contains(coarse)) found.Remove(coarse);
            }
            return found;
        }

        /// <param name="unreadable">Gains the name of each mesh for which a box stands in.</param>
        /// <param name="afresh">The meshes may have changed since they were last read.</param>
        public static List<Part> Of(Transform root, ICollection<string> unreadable, bool afresh)
        {
            var parts = new List<Part>();
            Func<Transform, bool> isMarked = below => below.GetComponent<GazecueObject>() != null;
            foreach (Renderer renderer in Renderers(root, isMarked))
            {
                Mesh mesh = MeshOf(renderer);
                if (mesh != null && mesh.isReadable)
                {
                    if (afresh) pieces.Remove(mesh);
                    parts.AddRange(Read(renderer, mesh));
                    continue;
                }
                if (mesh != null) unreadable.Add(mesh.name);
                if (mesh != null || renderer is SpriteRenderer) parts.Add(BoxAround(renderer));
            }
            foreach (Terrain terrain in Gather(root, isMarked, new List<Terrain>()))
                if (terrain.terrainData != null) parts.AddRange(TerrainSurface.Of(terrain));
            return parts;
        }

        public static Mesh MeshOf(Renderer renderer)
        {
            var skin = renderer as SkinnedMeshRenderer;
            if (skin != null) return skin.sharedMesh;
            var filter = renderer is MeshRenderer ? renderer.GetComponent<MeshFilter>() : null;
            return filter != null ? filter.sharedMesh : null;
        }

        public static int FirstSubMesh(Renderer renderer) { return renderer.isPartOfStaticBatch ? ((MeshRenderer)renderer).subMeshStartIndex : 0; }

        public static bool IsShown(Renderer renderer) { return renderer.enabled && renderer.gameObject.activeInHierarchy; }

        public static bool IsGlass(Material material) { return material != null && material.renderQueue > (int)RenderQueue.GeometryLast; }

        static List<T> Gather<T>(Transform at, Func<Transform, bool> isLeftOut, List<T> found) where T : Component
        {
            var own = at.GetComponent<T>();
            if (own != null) found.Add(own);
            for (int index = 0; index < at.childCount; index++)
            {
                Transform child = at.GetChild(index);
                if (!isLeftOut(child) && child.GetComponent<GazecueHeadset>() == null) Gather(child, isLeftOut, found);
            }
            return found;
        }

        static Part BoxAround(Renderer renderer)
        {
            var part = new Part { Renderer = renderer, Box = renderer.bounds, Hides = !renderer.sharedMaterials.All(IsGlass) };
            if (renderer.isPartOfStaticBatch) return part;
            var skin = renderer as SkinnedMeshRenderer;
            part.Frame = skin != null && skin.rootBone != null ? skin.rootBone : renderer.transform;
            part.Box = renderer.localBounds;
            return part;
        }

        static IEnumerable<Part> Read(Renderer renderer, Mesh mesh)
        {
            var skin = renderer as SkinnedMeshRenderer;
            Transform[] bones = skin != null ? skin.bones : new Transform[0];
            bool[] glass = Array.ConvertAll(renderer.sharedMaterials, IsGlass);
            int first = FirstSubMesh(renderer);
            string key = first + " " + bones.Length + " " + string.Join(" ", glass);
            Dictionary<string, List<Piece>> known = pieces.GetOrCreateValue(mesh);
            if (!known.ContainsKey(key)) known[key] = Split(mesh, first, glass, bones.Length > 0);
            Transform own = renderer.isPartOfStaticBatch ? null : renderer.transform;
            return known[key].Select(piece => new Part
            {
                Renderer = renderer,
                Frame = piece.Bone >= 0 && piece.Bone < bones.Length ? bones[piece.Bone] : own,
                Mesh = piece.Mesh,
                Hides = !piece.Glass,
            });
        }

        // Glass goes apart from the rest, and a skin's triangles each go to the bone that moves them most.
        static List<Piece> Split(Mesh mesh, int firstSubMesh, bool[] glass, bool skinned)
        {
            Vector3[] vertices = mesh.vertices;
            BoneWeight[] weights = skinned ? mesh.boneWeights : new BoneWeight[0];
            Matrix4x4[] intoBone = mesh.bindposes;
            var groups = new SortedDictionary<int, List<int>>(); // by 2 * (bone + 1) + glass
            for (int index = 0; index < glass.Length && firstSubMesh + index < mesh.subMeshCount; index++)
            {
                if (mesh.GetTopology(firstSubMesh + index) != MeshTopology.Triangles) continue;
                int[] corners = mesh.GetTriangles(firstSubMesh + index);
                for (int at = 0; at < corners.Length; at += 3)
                {
                    int bone = weights.Length == 0 ? -1 : LeadingBone(weights[corners[at]], weights[corners[at + 1]], weights[corners[at + 2]]);
                    int key = 2 * (bone + 1) + (glass[index] ? 1 : 0);
                    List<int> group;
                    if (!groups.TryGetValue(key, out group)) groups[key] = group = new List<int>();
                    for (int corner = at; corner < at + 3; corner++) group.Add(corners[corner]);
                }
            }
            return groups.Select(group =>
            {
                int bone = group.Key / 2 - 1;
                Func<int, Vector3> vertex = index => bone < 0 ? vertices[index] : intoBone[bone].MultiplyPoint3x4(vertices[index]);
                return new Piece { Bone = bone, Glass = group.Key % 2 == 1, Mesh = Compact(mesh.name, group.Value, vertices.Length, vertex) };
            }).ToList();
        }

        static int LeadingBone(BoneWeight a, BoneWeight b, BoneWeight c) { return b.boneIndex0 == c.boneIndex0 ? b.boneIndex0 : a.boneIndex0; }

        public static TriangleMesh Compact(string name, List<int> corners, int vertexCount, Func<int, Vector3> vertex)
        {
            var numberFromOne = new int[vertexCount];
            var coordinates = new List<float>();
            var triangles = new int[corners.Count];
            for (int at = 0; at < triangles.Length; at++)
            {
                if (numberFromOne[corners[at]] == 0)
                {
                    Vector3 point = vertex(corners[at]);
                    coordinates.Add(point.x);
                    coordinates.Add(point.y);
                    coordinates.Add(point.z);
                    numberFromOne[corners[at]] = coordinates.Count / 3;
                }
                triangles[at] = numberFromOne[corners[at]] - 1;
            }
            return new TriangleMesh(name, coordinates.ToArray(), triangles, true);
        }
    }
}
