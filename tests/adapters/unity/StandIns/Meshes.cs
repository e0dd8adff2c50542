// UnityEngine's meshes. One without Read/Write gives its data only as the graphics card's buffers would hold it.
using System;
using System.Collections.Generic;
using System.Linq;
using Unity.Collections;
using UnityEngine.Rendering;

namespace Unity.Collections
{
    public struct NativeArray<T> { internal Func<int, T> Read; public T this[int index] => Read(index); }
}

namespace UnityEngine.Rendering
{
    public enum GraphicsDeviceType { Vulkan, Null }
    public enum IndexFormat { UInt16, UInt32 }
    public enum VertexAttribute { Position, TexCoord0 }
    public enum VertexAttributeFormat { Float32, Float16, UNorm16, SNorm16 }
}

namespace UnityEngine
{
    public static class SystemInfo { public static GraphicsDeviceType graphicsDeviceType; }
    public enum MeshTopology { Triangles }
    public enum Readback { Works, Throws, GivesZeros }

    public class GraphicsBuffer : IDisposable
    {
        public static int Open, Reads;
        readonly byte[] bytes;
        readonly Readback readback;
        public readonly int stride;
        internal GraphicsBuffer(IEnumerable<byte> bytes, int stride, Readback readback) { this.bytes = bytes.ToArray(); this.stride = stride; this.readback = readback; Open++; }
        public int count => bytes.Length / stride;
        public void Dispose() { Open--; }

        public void GetData(Array into)
        {
            Reads++;
            if (readback == Readback.Throws) throw new InvalidOperationException("refused");
            if (readback == Readback.Works) bytes.CopyTo(into, 0);
        }
    }

    public class Mesh : Object
    {
        const int Padding = 8; // other attributes, after each position and before each uv
        readonly Dictionary<int, int[]> subMeshes = new Dictionary<int, int[]>();
        internal Vector3[] Points = new Vector3[0];
        public Vector3[][] BlendShapes = new Vector3[0][];
        public Readback Readback;
        public VertexAttributeFormat PositionFormat;
        public IndexFormat indexFormat;
        public bool isReadable = true;
        public int subMeshCount = 1;
        public Bounds bounds;
        Vector2[] uvs = new Vector2[0];
        public Vector2[] uv { get { return Readable(uvs).ToArray(); } set { uvs = value; } }
        public Vector3[] normals;
        public BoneWeight[] boneWeights = new BoneWeight[0];
        public Matrix4x4[] bindposes = new Matrix4x4[0];
        public int vertexCount => Points.Length;
        public int blendShapeCount => BlendShapes.Length;
        public Vector3[] vertices { get { return Readable(Points).ToArray(); } set { Points = value; } }
        public void GetVertices(List<Vector3> into) { into.Clear(); into.AddRange(Readable(Points)); }
        public MeshTopology GetTopology(int subMesh) => MeshTopology.Triangles;
        public int[] GetIndices(int subMesh) => Readable(subMeshes[subMesh]);
        public void Clear() { subMeshes.Clear(); }

        /// <summary>This sets the bounds, which setting the vertices does not.</summary>
        public void SetTriangles(int[] triangles, int subMesh)
        {
            subMeshes[subMesh] = triangles;
            bounds = new Bounds(Points[0], Vector3.zero);
            foreach (Vector3 point in Points) bounds.Encapsulate(point);
        }

        public uint GetIndexCount(int subMesh) => (uint)subMeshes[subMesh].Length;
        public uint GetIndexStart(int subMesh) => (uint)Enumerable.Range(0, subMesh).Sum(index => subMeshes[index].Length);
        public uint GetBaseVertex(int subMesh) => (uint)subMeshes[subMesh].Min();
        public int GetVertexAttributeStream(VertexAttribute attribute) => IsUv(attribute) ? 1 : 0; // as a skinned mesh has them
        public bool HasVertexAttribute(VertexAttribute attribute) => !IsUv(attribute) || uvs.Length > 0;
        public int GetVertexAttributeOffset(VertexAttribute attribute) => IsUv(attribute) ? Padding : 0;
        public int GetVertexAttributeDimension(VertexAttribute attribute) => IsUv(attribute) ? 2 : IsHalf ? 4 : 3;
        public VertexAttributeFormat GetVertexAttributeFormat(VertexAttribute attribute) => IsUv(attribute) ? VertexAttributeFormat.Float16 : PositionFormat;
        public int GetVertexBufferStride(int stream) => (stream == 1 ? 4 : IsHalf ? 8 : 12) + Padding;

        public GraphicsBuffer GetVertexBuffer(int stream) =>
            new GraphicsBuffer(stream == 0 ? Points.SelectMany(Packed) : uvs.SelectMany(each => new byte[Padding].Concat(Half(each.x)).Concat(Half(each.y))), GetVertexBufferStride(stream), Readback);

        public GraphicsBuffer GetIndexBuffer()
        {
            int size = indexFormat == IndexFormat.UInt16 ? 2 : 4;
            IEnumerable<int> indices = Enumerable.Range(0, subMeshCount).SelectMany(each =>
            {
                int first = (int)GetBaseVertex(each);
                return subMeshes[each].Select(index => index - first);
            });
            return new GraphicsBuffer(indices.SelectMany(index => BitConverter.GetBytes(index).Take(size)), size, Readback);
        }

        public static MeshDataArray AcquireReadOnlyMeshData(Mesh mesh) => new MeshDataArray { Of = mesh.Readable(mesh) };

        public struct MeshDataArray : IDisposable
        {
            internal Mesh Of;
            public MeshDataArray this[int index] => this;
            public void Dispose() { }

            public NativeArray<int> GetVertexData<T>(int stream)
            {
                Vector3[] points = Of.Points;
                int stride = Of.GetVertexBufferStride(stream) / 4;
                return new NativeArray<int> { Read = at => (at % stride == 0 ? points[at / stride].x : at % stride == 1 ? points[at / stride].y : points[at / stride].z).GetHashCode() };
            }
        }

        static bool IsUv(VertexAttribute attribute) => attribute == VertexAttribute.TexCoord0;

        bool IsHalf => PositionFormat == VertexAttributeFormat.Float16;

        T Readable<T>(T data) { if (!isReadable) throw new InvalidOperationException("not readable"); return data; }

        IEnumerable<byte> Packed(Vector3 point) =>
            (IsHalf ? new[] { point.x, point.y, point.z, 1 }.SelectMany(Half) : new[] { point.x, point.y, point.z }.SelectMany(BitConverter.GetBytes))
            .Concat(Enumerable.Repeat((byte)0xff, Padding));

        static byte[] Half(float number)
        {
            int bits = BitConverter.ToInt32(BitConverter.GetBytes(number), 0);
            return BitConverter.GetBytes((ushort)(number == 0 ? 0 : bits >> 16 & 0x8000 | ((bits >> 23 & 255) - 112) << 10 | bits >> 13 & 1023));
        }
    }
}
