using System;
using System.Collections.Generic;

namespace Gazecue
{
    /// <summary>The latest shapes of a part that bends. A face that comes back to one of them sends no mesh.</summary>
    sealed class ShapeMemory
    {
        static int count;

        readonly Part part;
        readonly int capacity;
        readonly List<TriangleMesh> shapes = new List<TriangleMesh>(); // the one used longest ago comes first
        readonly TriangleMesh first;

        public ShapeMemory(Part part, int capacity)
        {
            this.part = part;
            this.capacity = capacity;
            first = part.Mesh;
        }

        /// <summary>Gives the part a shape that is near enough to this one: a new one only if it must and may.</summary>
        /// <param name="bytes">Gains the size of a new one.</param>
        /// <returns>How far off the part is left, in metres.</returns>
        public float Show(float[] vertices, int[] triangles, MeshMask mask, float toleranceM, bool maySend, ref long bytes)
        {
            float scale = part.Scale.Longest(), offM = scale * Distance(part.Mesh, vertices, triangles, mask);
            if (!(offM > toleranceM)) return offM;
            for (int index = -1; index < shapes.Count; index++)
            {
                TriangleMesh shape = index < 0 ? first : shapes[index];
                float otherM = scale * Distance(shape, vertices, triangles, mask);
                if (otherM >= offM) continue;
                offM = otherM;
                part.Mesh = shape;
            }
            if (shapes.Remove(part.Mesh)) shapes.Add(part.Mesh);
            if (offM <= toleranceM || !maySend) return offM;

            // Ids are used again, or the engine would drop other meshes to make room for these.
            bool isFull = shapes.Count == capacity;
            part.Mesh = isFull ? shapes[0].Successor(vertices, triangles, mask) : new TriangleMesh(first.Id + "~" + ++count, vertices, triangles, mask, false);
            if (isFull) shapes.RemoveAt(0);
            shapes.Add(part.Mesh);
            bytes += part.Mesh.Size;
            return 0;
        }

        static float Distance(TriangleMesh shape, float[] vertices, int[] triangles, MeshMask mask)
        {
            float[] own = shape.Vertices;
            if (own.Length != vertices.Length || !IsSame(shape.Triangles, triangles) || !MeshMask.AreSame(shape.Mask, mask)) return float.PositiveInfinity;
            float squared = 0;
            for (int at = 0; at < own.Length; at += 3)
            {
                float x = own[at] - vertices[at], y = own[at + 1] - vertices[at + 1], z = own[at + 2] - vertices[at + 2];
                squared = Math.Max(squared, x * x + y * y + z * z);
            }
            return (float)Math.Sqrt(squared);
        }

        static bool IsSame(int[] a, int[] b)
        {
            if (a.Length != b.Length) return false;
            for (int at = 0; at < a.Length; at++)
                if (a[at] != b[at]) return false;
            return true;
        }
    }
}
