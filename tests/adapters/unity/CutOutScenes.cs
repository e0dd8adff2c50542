// Unit squares with cut-out materials, each in a place of its own along x.
using System;
using System.Linq;
using Gazecue;
using UnityEngine;
using UnityEngine.Rendering;

static partial class Scenes
{
    static int cards;

    /// <summary>Four blocks a side, which no flip or turn leaves alike. The faint one has an alpha of 0.6.</summary>
    static Texture2D Picture(int texelsPerBlock = 1, TextureWrapMode wrap = TextureWrapMode.Repeat)
    {
        const string fromBelow = "##.#" + "#..." + "#+#." + "..#.";
        int side = 4 * texelsPerBlock;
        var picture = new Texture2D(side, side, TextureFormat.RGBA32, false) { isReadable = false, wrapModeU = wrap, wrapModeV = wrap };
        for (int at = 0; at < side * side; at++)
        {
            char block = fromBelow[at / side / texelsPerBlock * 4 + at % side / texelsPerBlock];
            bool isSpeckled = texelsPerBlock > 32 && at % 2 + at / side % 2 == 0; // a quarter of each cell is the opposite
            picture.Alpha[at] = (byte)(isSpeckled ? (block == '.' ? 255 : 0) : block == '#' ? 255 : block == '+' ? 153 : 0);
        }
        return picture;
    }

    /// <summary>As the Standard shader's Cutout mode.</summary>
    static Material Cut(Texture picture, float cutoff = 0.5f)
    {
        var material = new Material(null) { renderQueue = 2450, RenderType = "TransparentCutout", shaderKeywords = new[] { "_ALPHATEST_ON" } };
        material.Values["_MainTex"] = picture;
        material.Values["_Cutoff"] = cutoff;
        material.Values["_Color"] = Color.white;
        return material;
    }

    static Mesh CardMesh(int cells = 1)
    {
        Mesh mesh = Things.GridMesh(cells);
        mesh.uv = Array.ConvertAll(mesh.vertices, point => new Vector2(point.x, point.y));
        return mesh;
    }

    /// <summary>Two squares, of which the second submesh is the upper.</summary>
    static Mesh TwoCards()
    {
        Mesh card = CardMesh();
        var mesh = new Mesh { name = "Two", subMeshCount = 2, vertices = card.vertices.Concat(card.vertices.Select(point => point + Vector3.up)).ToArray(), uv = card.uv.Concat(card.uv).ToArray() };
        for (int index = 0; index < 2; index++) mesh.SetTriangles(card.GetIndices(0).Select(corner => corner + 4 * index).ToArray(), index);
        return mesh;
    }

    static GameObject NextPlace(string name) { return Mark(Things.Empty(name, new Vector3(3 * cards++, 0, 5))).gameObject; }

    static void Draw(GameObject thing, Mesh mesh, params Material[] materials)
    {
        thing.AddComponent<MeshFilter>().sharedMesh = mesh;
        thing.AddComponent<MeshRenderer>().sharedMaterials = materials;
    }

    static SkinnedMeshRenderer Skin(string name, Mesh mesh, Material material)
    {
        var skin = NextPlace(name).AddComponent<SkinnedMeshRenderer>();
        skin.sharedMesh = mesh;
        skin.sharedMaterials = new[] { material };
        return skin;
    }

    static void CutOuts()
    {
        Mesh shared = CardMesh();
        Texture2D picture = Picture();
        Func<string, Texture, Material> card = (name, texture) =>
        {
            Material material = Cut(texture);
            Draw(NextPlace(name), shared, material);
            return material;
        };
        Shaders(name => card(name, picture));
        card("large", Picture(64));
        Texture2D netting = Picture(64);
        for (int at = 0; at < netting.Alpha.Length; at++) netting.Alpha[at] = (byte)(at % 2 + at / 256 % 2 == 0 ? 255 : 0);
        card("netting", netting);
        foreach (TextureWrapMode wrap in Enum.GetValues(typeof(TextureWrapMode)))
        {
            Material tiled = card(wrap.ToString(), Picture(1, wrap));
            tiled.Tiling = new Vector2(3, -2);
            tiled.Offset = new Vector2(-1.25f, 1.5f);
        }
        Material atlas = card("atlas", picture);
        atlas.Tiling = new Vector2(0.5f, 0.75f);
        atlas.Offset = new Vector2(0.75f, 0.25f);
        Solids(card);
        Meshes(Cut(picture));
        Material changed = card("changed", picture), scrolling = card("scrolling", picture), swapped = card("swapped", null);
        var skin = Skin("bent", CardMesh(), Cut(picture));
        skin.sharedMesh.BlendShapes = new[] { Enumerable.Repeat(Vector3.forward, 4).ToArray() };
        var mine = RenderTexture.active = new RenderTexture();
        Connect();

        SystemInfo.graphicsDeviceType = GraphicsDeviceType.Null;
        card("no graphics", Picture());
        Step();
        SystemInfo.graphicsDeviceType = GraphicsDeviceType.Vulkan;
        changed.Values["_Cutoff"] = 0.7f;
        skin.SetBlendShapeWeight(0, 100);
        Play(1.5, time => scrolling.Offset.x = time);
        PlayUntil("changed", 0);
        Play(0.7, time => scrolling.Offset.x = time);
        PlayUntil("still", 0);
        swapped.Values["_MainTex"] = picture;
        headset.Scene.StartTrial(new Trial("1"));
        Step();
        Console.WriteLine(new JsonWriter("read").Add("blits", Graphics.Blits).Add("temporaries", RenderTexture.Temporaries)
            .Add("is_restored", RenderTexture.active == mine).Add("open", GraphicsBuffer.Open));
    }

    static void Shaders(Func<string, Material> card)
    {
        card("standard");
        card("high cutoff").Values["_Cutoff"] = 0.7f;
        card("faint colour").Values["_Color"] = new Color(1, 1, 1, 0.7f);
        foreach (string map in new[] { "_BaseMap", "_BaseColorMap" })
        {
            Material piped = card(map);
            piped.renderQueue = 2475;
            piped.RenderType = "";
            piped.Values[map] = piped.Values["_MainTex"];
            piped.Values["_MainTex"] = null;
            piped.Values[map == "_BaseMap" ? "_Cutoff" : "_AlphaCutoff"] = 0.7f;
        }
        foreach (string kind in new[] { "TreeLeaf", "GEOM_TYPE_LEAF", "opaque" })
        {
            Material other = card(kind);
            other.renderQueue = 2000;
            other.RenderType = kind == "TreeLeaf" ? kind : "Opaque";
            other.shaderKeywords = kind == "GEOM_TYPE_LEAF" ? new[] { kind } : new string[0];
        }
        card("smoothness").shaderKeywords = new[] { "_ALPHATEST_ON", "_SMOOTHNESS_TEXTURE_ALBEDO_CHANNEL_A" };
        card("glass").renderQueue = 3000;
    }

    static void Solids(Func<string, Texture, Material> card)
    {
        Texture2D full = Picture(), mixed = Picture();
        full.Alpha = Array.ConvertAll(full.Alpha, alpha => (byte)255);
        card("no holes", full);
        mixed.wrapModeV = TextureWrapMode.Clamp;
        card("wraps two ways", mixed).Tiling = new Vector2(2, 2);
        foreach (Readback refusal in new[] { Readback.Throws, Readback.GivesZeros })
        {
            Texture2D refused = Picture();
            refused.Readback = refusal;
            card(refusal.ToString(), refused);
        }
    }

    static void Meshes(Material cut)
    {
        Draw(NextPlace("no uvs"), Things.GridMesh(1), cut);
        Mesh imported = CardMesh();
        imported.isReadable = false;
        Draw(NextPlace("imported"), imported, cut);
        Draw(NextPlace("submeshes"), TwoCards(), cut, new Material(null));

        Mesh boned = CardMesh();
        boned.boneWeights = new BoneWeight[4];
        boned.bindposes = new[] { Matrix4x4.Scale(Vector3.one) };
        SkinnedMeshRenderer skin = Skin("skin", boned, cut);
        skin.bones = new[] { Things.Empty("bone", Vector3.zero, skin.gameObject).transform };

        // So fine that it is coarsened. Its upper half lies five tiles away, across a seam.
        Mesh fine = Things.GridMesh(24);
        Vector3[] corners = Array.ConvertAll(fine.GetIndices(0), index => fine.Points[index]);
        var seamed = new Mesh { name = "Seamed", vertices = corners, uv = corners.Select((point, at) => new Vector2(point.x + at * 2 / corners.Length * 5, point.y)).ToArray() };
        seamed.SetTriangles(Enumerable.Range(0, corners.Length).ToArray(), 0);
        Skin("cloth", seamed, cut).gameObject.AddComponent<Cloth>().vertices = corners.Distinct().ToArray();

        GameObject prefab = Things.Empty("bush", Vector3.zero);
        Draw(prefab, TwoCards(), cut, new Material(null));
        NextPlace("tree").AddComponent<Terrain>().terrainData = new TerrainData
        {
            name = "ground", size = Vector3.one, Heights = new float[2, 2], IsSurface = new[,] { { false } },
            treePrototypes = new[] { new TreePrototype { prefab = prefab } }, Trees = new[] { new TreeInstance { widthScale = 1, heightScale = 1 } },
        };
    }
}
