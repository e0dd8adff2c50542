// UnityEngine's meshes, materials and renderers, as data. Draw calls are only listed.
using System;
using System.Collections.Generic;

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
    public enum MeshTopology { Triangles }
    public static class QualitySettings { public static ColorSpace activeColorSpace = ColorSpace.Linear; }
    public static class Resources { public static T Load<T>(string path) where T : new() => new T(); }
    public class Shader : Object { }
    public class Texture : Object { }
    public struct BoneWeight { public int boneIndex0; }
    public struct LOD { public Renderer[] renderers; }
    public class LODGroup : Component { public LOD[] Levels; public LOD[] GetLODs() => Levels; }
    public class Sprite : Object { public Vector2[] vertices, uv; public ushort[] triangles; public Texture texture; }
    public class MeshFilter : Component { public Mesh sharedMesh; }

    public class Mesh : Object
    {
        readonly Dictionary<int, int[]> subMeshes = new Dictionary<int, int[]>();
        Vector3[] points;
        public bool isReadable = true;
        public int subMeshCount = 1;
        public Vector2[] uv;
        public BoneWeight[] boneWeights = new BoneWeight[0];
        public Matrix4x4[] bindposes = new Matrix4x4[0];
        public Vector3[] vertices { get { if (!isReadable) throw new InvalidOperationException("not readable"); return points; } set { points = value; } }
        public MeshTopology GetTopology(int subMesh) => MeshTopology.Triangles;
        public int[] GetTriangles(int subMesh) => subMeshes[subMesh];
        public void SetTriangles(int[] triangles, int subMesh) { subMeshes[subMesh] = triangles; }
        public void Clear() { subMeshes.Clear(); }
    }

    public class Material : Object
    {
        public readonly Dictionary<string, object> Values = new Dictionary<string, object>();
        public int renderQueue = 2000;
        public Texture mainTexture;
        public Vector2 mainTextureScale, mainTextureOffset;
        public Material(Shader shader) { }
        public bool HasProperty(string name) => Values.ContainsKey(name);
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
        public Bounds bounds, localBounds = new Bounds(Vector3.zero, Vector3.one);
        public Matrix4x4 localToWorldMatrix => transform.localToWorldMatrix;
        public void GetSharedMaterials(List<Material> into) { into.Clear(); into.AddRange(sharedMaterials); }
    }

    public class MeshRenderer : Renderer { public int subMeshStartIndex; }
    public class SpriteRenderer : Renderer { public Sprite sprite; public bool flipX, flipY; }
    public class SkinnedMeshRenderer : Renderer { public Mesh sharedMesh; public Transform rootBone; public Transform[] bones; public void BakeMesh(Mesh into) { } }

    public class Terrain : Component
    {
        public static Terrain[] activeTerrains = new Terrain[0];
        public TerrainData terrainData;
        public bool isActiveAndEnabled = true, drawHeightmap = true;
        public Vector3 GetPosition() => transform.position;
    }

    /// <summary>Both arrays are by z, then x.</summary>
    public class TerrainData : Object
    {
        public float[,] Heights;
        public bool[,] IsSurface;
        public Vector3 size;
        public int treeInstanceCount;
        public int heightmapResolution => Heights.GetLength(0);
        public float[,] GetHeights(int x, int z, int width, int height) => Heights;
        public bool[,] GetHoles(int x, int z, int width, int height) => IsSurface;
    }

    public static class Graphics
    {
        /// <summary>The materials of this frame's draw calls.</summary>
        public static readonly List<Material> Drawn = new List<Material>();

        public static void DrawMesh(Mesh mesh, Matrix4x4 pose, Material material, int layer, Camera camera, int subMesh,
            MaterialPropertyBlock properties, bool castShadows, bool receiveShadows) => Drawn.Add(material);
    }
}
