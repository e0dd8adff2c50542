using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace Gazecue
{
    /// <summary>Those triangles of a mesh that share a bone, and an opacity.</summary>
    sealed class Piece
    {
        const float SeamCells = 3; // farther than a cell's diagonal, even where the texture is somewhat stretched
        static int[] numberFromOne = new int[0]; // all zero between calls

        /// <summary>-1 for none.</summary>
        public int Bone = -1;
        public bool Glass;
        public TriangleMesh Mesh;

        /// <summary>For each of its vertices, the index in the whole mesh.</summary>
        public int[] Sources;

        /// <summary>These triangles, with only the vertices that they use.</summary>
        /// <param name="mask">Gives the holes, if any, from the indices of those vertices.</param>
        public static Piece Of(string name, List<int> corners, int vertexCount, Func<int, Vector3> vertex, Func<int[], MeshMask> mask = null)
        {
            if (numberFromOne.Length < vertexCount) numberFromOne = new int[vertexCount];
            var sources = new List<int>();
            var triangles = new int[corners.Count];
            for (int at = 0; at < triangles.Length; at++)
            {
                if (numberFromOne[corners[at]] == 0)
                {
                    sources.Add(corners[at]);
                    numberFromOne[corners[at]] = sources.Count;
                }
                triangles[at] = numberFromOne[corners[at]] - 1;
            }
            foreach (int source in sources) numberFromOne[source] = 0;
            var coordinates = new float[3 * sources.Count];
            for (int index = 0; index < sources.Count; index++) vertex(sources[index]).WriteTo(coordinates, index);
            int[] used = sources.ToArray();
            return new Piece { Sources = used, Mesh = new TriangleMesh(name, coordinates, triangles, mask?.Invoke(used), true) };
        }

        /// <param name="uvs">Of the whole mesh. It is not called unless the opacity has holes.</param>
        public static Piece Of(string name, List<int> corners, int vertexCount, Func<int, Vector3> vertex, Opacity opacity, Func<IList<Vector2>> uvs)
        {
            IList<Vector2> all = opacity.HasHoles ? uvs() : null;
            Piece piece = Of(name, corners, vertexCount, vertex, used => all?.Count == vertexCount ? opacity.MaskFor(Array.ConvertAll(used, index => all[index])) : null);
            piece.Glass = opacity == Opacity.Glass;
            return piece;
        }

        /// <summary>Glass and each cut-out go apart from the rest, and a skin's triangles each go to the bone that moves them most.</summary>
        /// <returns>Null if the mesh cannot be read.</returns>
        public static List<Piece> Split(Mesh mesh, int firstSubMesh, Opacity[] opacities, bool byBones)
        {
            MeshGeometry geometry = MeshGeometry.Of(mesh);
            if (geometry == null) return null;
            Vector3[] vertices = geometry.Vertices;
            BoneWeight[] weights = byBones ? mesh.boneWeights : new BoneWeight[0];
            Matrix4x4[] intoBone = mesh.bindposes;
            List<Opacity> kinds = new[] { Opacity.Solid, Opacity.Glass }.Concat(opacities).ToList();
            var groups = new SortedDictionary<int, List<int>>(); // by bone, then kind
            for (int index = 0; index < opacities.Length && firstSubMesh + index < geometry.Corners.Length; index++)
            {
                int[] corners = geometry.Corners[firstSubMesh + index];
                int kind = kinds.FindIndex(each => each.Key == opacities[index].Key);
                for (int at = 0; at < corners.Length; at += 3)
                {
                    int bone = weights.Length == 0 ? -1 : LeadingBone(weights[corners[at]], weights[corners[at + 1]], weights[corners[at + 2]]);
                    int key = kinds.Count * (bone + 1) + kind;
                    List<int> group;
                    if (!groups.TryGetValue(key, out group)) groups[key] = group = new List<int>();
                    for (int corner = at; corner < at + 3; corner++) group.Add(corners[corner]);
                }
            }
            return groups.Select(group =>
            {
                int bone = group.Key / kinds.Count - 1;
                Piece piece = Of(mesh.name, group.Value, vertices.Length, index => bone < 0 ? vertices[index] : intoBone[bone].MultiplyPoint3x4(vertices[index]),
                    kinds[group.Key % kinds.Count], () => geometry.Uvs);
                piece.Bone = bone;
                return piece;
            }).ToList();
        }

        /// <summary>A copy with at most so many triangles, made by merging the vertices in each cell of a grid.</summary>
        public Piece Coarsened(string name, int maxTriangles)
        {
            if (Mesh.Triangles.Length <= 3 * maxTriangles) return this;
            Vector3[] points = Enumerable.Range(0, Sources.Length).Select(index => Mesh.Vertices.PointAt(index)).ToArray();
            var bounds = new Bounds(points[0], Vector3.zero);
            foreach (Vector3 point in points) bounds.Encapsulate(point);
            // The outermost vertex stands for its cell, so that the outline does not shrink.
            int[] outermostFirst = Enumerable.Range(0, points.Length).OrderByDescending(index => (points[index] - bounds.center).sqrMagnitude).ToArray();
            var corners = new List<int>(Mesh.Triangles);
            Vector3[] uvs = Mesh.Mask == null ? null : Enumerable.Range(0, points.Length).Select(index => new Vector3(Mesh.Mask.Uvs[2 * index], Mesh.Mask.Uvs[2 * index + 1], 0)).ToArray();
            float uvPerM = uvs == null ? 0 : EdgeLengths(uvs) / EdgeLengths(points);
            var merged = new int[points.Length];
            for (float cell = bounds.size.magnitude / 100; corners.Count > 3 * maxTriangles && cell > 0; cell *= 1.2f)
            {
                var ofCell = new Dictionary<int, int>();
                foreach (int index in outermostFirst)
                {
                    Vector3 place = (points[index] - bounds.min) * (1 / cell);
                    int key = (int)place.x | (int)place.y << 8 | (int)place.z << 16;
                    if (!ofCell.TryGetValue(key, out merged[index])) ofCell[key] = merged[index] = index;
                }
                corners.Clear();
                for (int at = 0; at < Mesh.Triangles.Length; at += 3)
                {
                    int a = merged[Mesh.Triangles[at]], b = merged[Mesh.Triangles[at + 1]], c = merged[Mesh.Triangles[at + 2]];
                    if (a == b || b == c || c == a) continue;
                    // Across a seam, the cell's vertex lies on another part of the texture, so the corner takes only its place.
                    for (int corner = at; corner < at + 3; corner++)
                    {
                        int own = Mesh.Triangles[corner];
                        corners.Add(uvs != null && (uvs[own] - uvs[merged[own]]).magnitude > SeamCells * cell * uvPerM ? own : merged[own]);
                    }
                }
            }
            if (corners.Count == 0) return this;
            Piece coarse = Of(name, corners, points.Length, index => points[merged[index]],
                used => Mesh.Mask?.With(used.SelectMany(index => new[] { uvs[index].x, uvs[index].y }).ToArray()));
            return new Piece { Glass = Glass, Mesh = coarse.Mesh, Sources = Array.ConvertAll(coarse.Sources, index => Sources[merged[index]]) };
        }

        /// <summary>This piece, which has holes, and a solid one as a single mesh.</summary>
        public Piece Joined(string name, Piece solid)
        {
            int[] triangles = Mesh.Triangles.Concat(solid.Mesh.Triangles.Select(index => index + Sources.Length)).ToArray();
            var mesh = new TriangleMesh(name, Mesh.Vertices.Concat(solid.Mesh.Vertices).ToArray(), triangles, Mesh.Mask.WithSolid(solid.Sources.Length), true);
            return new Piece { Mesh = mesh, Sources = Sources.Concat(solid.Sources).ToArray() };
        }

        // Of one edge of each triangle.
        float EdgeLengths(Vector3[] points)
        {
            return Enumerable.Range(0, Mesh.Triangles.Length / 3).Sum(index => (points[Mesh.Triangles[3 * index]] - points[Mesh.Triangles[3 * index + 1]]).magnitude);
        }

        static int LeadingBone(BoneWeight a, BoneWeight b, BoneWeight c) { return b.boneIndex0 == c.boneIndex0 ? b.boneIndex0 : a.boneIndex0; }
    }
}
