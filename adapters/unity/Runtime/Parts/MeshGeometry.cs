using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using UnityEngine.Rendering;

namespace Gazecue
{
    /// <summary>A mesh's vertices and triangles, read back from the graphics card if Unity keeps no copy.</summary>
    sealed class MeshGeometry
    {
        // Hundreds of renderers share a static batch's mesh, and each reading waits for the graphics card.
        static readonly Dictionary<Mesh, MeshGeometry> ofThisFrame = new Dictionary<Mesh, MeshGeometry>();

        readonly Mesh mesh;
        Vector2[] uvs;

        MeshGeometry(Mesh mesh) { this.mesh = mesh; }

        public Vector3[] Vertices;

        /// <summary>Three indices a triangle, for each submesh. One of lines or points has none.</summary>
        public int[][] Corners;

        /// <summary>Read only when asked for, as only a cut-out needs them. Empty if there are none to be had.</summary>
        public Vector2[] Uvs { get { return uvs = uvs ?? (mesh.isReadable ? mesh.uv : ReadBackUvs()); } }

        /// <returns>Null if the graphics API refuses.</returns>
        public static MeshGeometry Of(Mesh mesh)
        {
            MeshGeometry geometry;
            if (ofThisFrame.TryGetValue(mesh, out geometry)) return geometry;
            return ofThisFrame[mesh] = mesh.isReadable || mesh.vertexCount == 0 ? Read(mesh) : ReadBack(mesh);
        }

        public static void ForgetAll() { ofThisFrame.Clear(); }

        static MeshGeometry Read(Mesh mesh)
        {
            if (mesh.vertexCount == 0) return new MeshGeometry(mesh) { Vertices = new Vector3[0], Corners = new int[0][] };
            return new MeshGeometry(mesh) { Vertices = mesh.vertices, Corners = EachSubMesh(mesh, index => mesh.GetIndices(index)) };
        }

        // The buffers' targets are left alone: to set one makes a new buffer, from the copy that is gone.
        static MeshGeometry ReadBack(Mesh mesh)
        {
            if (SystemInfo.graphicsDeviceType == GraphicsDeviceType.Null) return null; // as with -nographics
            try
            {
                byte[] indices = Bytes(mesh.GetIndexBuffer());
                var geometry = new MeshGeometry(mesh) { Vertices = Values(mesh, VertexAttribute.Position), Corners = EachSubMesh(mesh, index => Indices(mesh, index, indices)) };
                return geometry.Fits(mesh.bounds) ? geometry : null;
            }
            catch (Exception) { return null; } // each graphics API has its own way to refuse
        }

        Vector2[] ReadBackUvs()
        {
            if (!mesh.HasVertexAttribute(VertexAttribute.TexCoord0)) return new Vector2[0];
            try { return Array.ConvertAll(Values(mesh, VertexAttribute.TexCoord0), uv => new Vector2(uv.x, uv.y)); }
            catch (Exception) { return new Vector2[0]; }
        }

        static byte[] Bytes(GraphicsBuffer buffer)
        {
            using (buffer)
            {
                var bytes = new byte[buffer.count * buffer.stride];
                buffer.GetData(bytes);
                return bytes;
            }
        }

        static Vector3[] Values(Mesh mesh, VertexAttribute attribute)
        {
            int stream = mesh.GetVertexAttributeStream(attribute), stride = mesh.GetVertexBufferStride(stream);
            int at = mesh.GetVertexAttributeOffset(attribute);
            bool isFlat = mesh.GetVertexAttributeDimension(attribute) < 3;
            VertexAttributeFormat format = mesh.GetVertexAttributeFormat(attribute);
            byte[] bytes = Bytes(mesh.GetVertexBuffer(stream));
            var vertices = new Vector3[mesh.vertexCount];
            for (int index = 0; index < vertices.Length; index++, at += stride)
                vertices[index] = new Vector3(Number(bytes, at, 0, format), Number(bytes, at, 1, format), isFlat ? 0 : Number(bytes, at, 2, format));
            return vertices;
        }

        static float Number(byte[] bytes, int at, int axis, VertexAttributeFormat format)
        {
            switch (format)
            {
                case VertexAttributeFormat.Float32: return BitConverter.ToSingle(bytes, at + 4 * axis);
                case VertexAttributeFormat.Float16: return Mathf.HalfToFloat(BitConverter.ToUInt16(bytes, at + 2 * axis));
                case VertexAttributeFormat.SNorm16: return BitConverter.ToInt16(bytes, at + 2 * axis) / 32767f;
                case VertexAttributeFormat.UNorm16: return BitConverter.ToUInt16(bytes, at + 2 * axis) / 65535f;
                default: throw new NotSupportedException();
            }
        }

        static int[] Indices(Mesh mesh, int subMesh, byte[] bytes)
        {
            int first = (int)mesh.GetIndexStart(subMesh), baseVertex = (int)mesh.GetBaseVertex(subMesh);
            bool isShort = mesh.indexFormat == IndexFormat.UInt16;
            var indices = new int[mesh.GetIndexCount(subMesh)];
            for (int at = 0; at < indices.Length; at++)
                indices[at] = baseVertex + (isShort ? BitConverter.ToUInt16(bytes, 2 * (first + at)) : BitConverter.ToInt32(bytes, 4 * (first + at)));
            return indices;
        }

        static int[][] EachSubMesh(Mesh mesh, Func<int, int[]> indices)
        {
            return Enumerable.Range(0, mesh.subMeshCount)
                .Select(index => mesh.GetTopology(index) == MeshTopology.Triangles ? indices(index) : new int[0]).ToArray();
        }

        // A refusal may also come as zeros, or as whatever the memory held.
        bool Fits(Bounds bounds)
        {
            float slack = 0.01f * bounds.size.magnitude;
            bool hasTriangles = false, hasArea = false;
            foreach (int[] corners in Corners)
                for (int at = 0; at < corners.Length; at++)
                {
                    Vector3 point = Vertices[corners[at]];
                    if (float.IsNaN(point.x + point.y + point.z) || bounds.SqrDistance(point) > slack * slack) return false;
                    hasTriangles = true;
                    hasArea = hasArea || (point - Vertices[corners[0]]).sqrMagnitude > 0;
                }
            return hasArea || !hasTriangles;
        }
    }
}
