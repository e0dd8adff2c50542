// Scenes in which what is drawn is not a plain, readable, unchanging mesh.
using System;
using System.Linq;
using Gazecue;
using UnityEngine;
using UnityEngine.Rendering;
using UnityEngine.UI;

static partial class Scenes
{
    /// <summary>So many seconds of the app's time, without waiting for them.</summary>
    static void Play(double seconds, Action<float> eachFrame = null)
    {
        for (double end = Time.unscaledTimeAsDouble + seconds; Time.unscaledTimeAsDouble < end; Step()) eachFrame?.Invoke(Time.unscaledTime);
    }

    static void PlayUntil(string period, double seconds = 0.2)
    {
        Play(seconds);
        headset.Scene.StartPeriod(period);
        Step();
    }

    static Mesh MarkedCube(string name) { return Mark(Things.Cube(name, new Vector3(0, 0, 5))).GetComponent<MeshFilter>().sharedMesh; }

    static void Imported()
    {
        MarkedCube("readable");
        MarkedCube("plain").isReadable = false;
        Mesh packed = MarkedCube("packed");
        packed.isReadable = false;
        packed.PositionFormat = VertexAttributeFormat.Float16;
        packed.indexFormat = IndexFormat.UInt32;
        foreach (Readback refusal in new[] { Readback.Throws, Readback.GivesZeros })
        {
            Mesh refused = MarkedCube(refusal.ToString());
            refused.isReadable = false;
            refused.Readback = refusal;
        }

        Mesh cube = Things.CubeMesh();
        Vector3[] places = { new Vector3(0, 0, 5), new Vector3(3, 0, 5) };
        var batch = new Mesh { name = "Combined", subMeshCount = 2, isReadable = false, vertices = places.SelectMany(place => cube.vertices.Select(corner => corner + place)).ToArray() };
        for (int index = 0; index < 2; index++)
        {
            batch.SetTriangles(cube.GetIndices(0).Select(corner => corner + 8 * index).ToArray(), index);
            var renderer = Mark(Things.Cube("batched " + index, places[index])).GetComponent<MeshRenderer>();
            renderer.isPartOfStaticBatch = true;
            renderer.subMeshStartIndex = index;
            renderer.GetComponent<MeshFilter>().sharedMesh = batch;
        }
        Connect();
        Play(1);
        Console.WriteLine(new JsonWriter("buffers").Add("reads", GraphicsBuffer.Reads).Add("open", GraphicsBuffer.Open));
    }

    /// <summary>A metre across, with the faint panel that Unity makes by default.</summary>
    static GameObject Menu(string name, Vector3 place)
    {
        GameObject menu = Things.Ui<Canvas>(name, 0, 0, 1000, 1000, null).gameObject;
        menu.transform.position = place;
        menu.transform.localScale = Vector3.one * 0.001f;
        Things.Ui<Image>("background", 0, 0, 1000, 1000, menu).color.a = 0.39f;
        Mark(menu);
        return menu;
    }

    static SpriteRenderer Pennant(Vector3 place)
    {
        var renderer = Mark(Things.Empty("sprite", place)).gameObject.AddComponent<SpriteRenderer>();
        renderer.sharedMaterials[0].renderQueue = 3000;
        renderer.sprite = new Sprite { name = "pennant", vertices = new[] { new Vector2(0, 0), new Vector2(2, 0), new Vector2(0, 1) }, triangles = new ushort[] { 0, 1, 2 } };
        return renderer;
    }

    static GameObject Fire(Vector3 place)
    {
        GameObject fire = Mark(Things.Empty("fire", place)).gameObject;
        fire.AddComponent<ParticleSystemRenderer>();
        fire.AddComponent<ParticleSystem>().particleCount = 50;
        return fire;
    }

    static void Flat()
    {
        Pennant(new Vector3(0, 0, 3)).flipX = true;
        Menu("overlay", Vector3.zero).GetComponent<Canvas>().renderMode = RenderMode.ScreenSpaceOverlay;
        GameObject menu = Menu("menu", new Vector3(0, 0, 2)), window = Things.Ui<RectMask2D>("window", 0, 0, 600, 600, menu).gameObject;
        Things.Ui<Image>("row", 300, 0, 200, 200, window);
        Things.Ui<Image>("scrolled out", 0, 450, 200, 200, window);
        Things.Ui<TMPro.TMP_Text>("title", 0, 400, 900, 100, menu).textBounds = new Bounds(Vector3.zero, new Vector3(100, 20, 0));
        var label = Things.Ui<Text>("label", 0, -400, 900, 100, menu);
        label.pixelsPerUnit = 2;
        label.cachedTextGenerator.verts = new[] { -1, 1 }.Select(side => new UIVertex { position = new Vector3(40, 20, 0) * side }).ToList();
        var fading = Things.Ui<Image>("fading", 0, 0, 100, 100, menu);
        GameObject button = Mark(Things.Ui<Image>("button", 0, 0, 100, 100, menu).gameObject).gameObject;
        Things.Ui<Text>("caption", 0, 0, 100, 100, button);
        GameObject fire = Fire(new Vector3(3, 0, 3));
        Connect();
        fading.canvasRenderer.InheritedAlpha = 0;
        foreach (GameObject cued in new[] { button, fire })
        {
            cued.AddComponent<GazecueCueDisplay>().enabled = true;
            headset.Events.Hear("{\"type\":\"cue\",\"id\":\"g\",\"object\":\"" + cued.name + "\",\"ttl_s\":1e9,\"state\":\"on\",\"highlight\":1}", 0);
            Play(0.2);
            Console.WriteLine(new JsonWriter("lit").Add("draws", Graphics.Drawn.Count));
        }
    }

    static T Path<T>(GameObject on, params Vector3[] points) where T : PathRenderer, new()
    {
        var path = on.AddComponent<T>();
        path.Points = points;
        return path;
    }

    static void Lines()
    {
        Func<string, GameObject> marked = name => Mark(Things.Empty(name, new Vector3(0, 0, 5))).gameObject;
        Vector3 right = new Vector3(1, 0, 0), ahead = new Vector3(0, 1.5f, 5);
        var rope = Path<LineRenderer>(marked("rope"), ahead, ahead + right);
        var hoop = Path<LineRenderer>(marked("hoop"), Vector3.zero, right, Vector3.up);
        hoop.useWorldSpace = false;
        hoop.loop = true;
        hoop.transform.localScale = Vector3.one * 2;
        var road = Path<LineRenderer>(marked("road"), new Vector3(0, 0, 4), new Vector3(0, 0, 8));
        road.startWidth = road.endWidth = 1;
        road.alignment = LineAlignment.TransformZ;
        road.transform.rotation = Quaternion.AngleAxis(90, right);
        var trail = Path<TrailRenderer>(marked("comet"));
        Mark(Things.Cube("rider", Vector3.up * 9, Path<TrailRenderer>(marked("idle")).gameObject));
        Path<LineRenderer>(marked("shrunk"), -ahead, -ahead);
        Path<LineRenderer>(marked("lost"), ahead, ahead * float.NaN);
        GameObject controller = Mark(Things.Cube("controller", right, car)).gameObject;
        Path<LineRenderer>(Things.Empty("beam", Vector3.zero, controller), right, ahead);
        Path<LineRenderer>(Mark(Things.Empty("pointer", -right, car)).gameObject, -right, ahead);
        Connect();
        PlayUntil("moves");
        hoop.transform.position += right;
        rope.Points[1] += Vector3.up;
        trail.Points = new[] { ahead, ahead - right, ahead - right * 2 };
        PlayUntil("moved");
        PlayUntil("still", 0.5);
        trail.Points = new Vector3[0];
        Step();
    }

    static void Changes()
    {
        Func<string, GameObject> holder = name =>
        {
            GameObject parent = Mark(Things.Empty(name, new Vector3(0, 0, 5))).gameObject;
            Things.Cube(name + "'s own", Vector3.zero, parent);
            return parent;
        };
        var swapped = Mark(Things.Cube("swapped", new Vector3(0, 0, 5))).GetComponent<MeshFilter>();
        Mesh cube = swapped.sharedMesh, dented = Mark(Things.Cube("dented", new Vector3(0, 0, 5))).GetComponent<MeshFilter>().sharedMesh = Things.GridMesh(50);
        GameObject shelf = holder("shelf"), emptied = holder("emptied"), fitted = holder("fitted"), room = holder("room"), later = holder("marked later");
        Things.Cube("stays", new Vector3(2, 0, 0), shelf);
        fitted.GetComponent<GazecueObject>().shape = GazecueObject.Shape.Box;
        room.GetComponent<GazecueObject>().childrenAreObjects = true;
        var collider = holder("collider").AddComponent<BoxCollider>();
        collider.size = Vector3.one;
        collider.GetComponent<GazecueObject>().shape = GazecueObject.Shape.Box;
        Connect();

        swapped.sharedMesh = Things.GridMesh(1);
        dented.vertices = dented.vertices.Select((point, index) => index == 2500 ? point - Vector3.forward : point).ToArray();
        UnityEngine.Object.Destroy(shelf.transform.GetChild(0).gameObject);
        Things.Cube("comes", new Vector3(3, 0, 0), shelf);
        UnityEngine.Object.Destroy(emptied.transform.GetChild(0).gameObject);
        Things.Cube("wing", new Vector3(2, 0, 0), fitted);
        Things.Cube("newcomer", Vector3.zero, room);
        GazecueObject[] clones = Array.ConvertAll(new[] { 1, 2, 3 }, x => Mark(Things.Cube("clone", new Vector3(x, 0, 0))));
        Console.WriteLine(new JsonWriter("ids").Add("ids", clones.Select(clone => clone.Id)));
        clones[2].id = "renamed";
        Mark(later.transform.GetChild(0).gameObject);
        collider.size = Vector3.one * 4;
        PlayUntil("changed", 0.4);
        PlayUntil("still", 2);
        swapped.sharedMesh = cube;
        headset.Scene.StartTrial(new Trial("1"));
        Step();
    }

    // A body, and a head above it whose lowest row of vertices is a jaw.
    static void Face()
    {
        GameObject actor = Mark(Things.Empty("actor", new Vector3(0, 0, 2))).gameObject;
        var skin = Things.Empty("skin", Vector3.zero, actor).AddComponent<SkinnedMeshRenderer>();
        Mesh body = Things.CubeMesh(), head = Things.GridMesh(10);
        Vector3[] points = body.vertices.Concat(head.vertices.Select(point => point * 0.2f + Vector3.up)).ToArray();
        skin.localBounds = new Bounds(Vector3.up, new Vector3(1, 3, 0));
        skin.bones = new[] { actor.transform, Things.Empty("neck", Vector3.up, actor).transform };
        skin.sharedMesh = new Mesh
        {
            name = "actor",
            isReadable = false,
            vertices = points,
            boneWeights = points.Select((point, index) => new BoneWeight { boneIndex0 = index < 8 ? 0 : 1 }).ToArray(),
            bindposes = new[] { Vector3.zero, -Vector3.up }.Select(shift => Matrix4x4.TRS(shift, Quaternion.identity, Vector3.one)).ToArray(),
            BlendShapes = new[] { points.Select(point => Vector3.up * (point.y == 1 ? -0.1f : 0)).ToArray() },
        };
        skin.sharedMesh.SetTriangles(body.GetIndices(0).Concat(head.GetIndices(0).Select(index => index + 8)).ToArray(), 0);
        Connect();
        skin.SetBlendShapeWeight(0, 5);
        PlayUntil("slight");
        skin.SetBlendShapeWeight(0, 100);
        PlayUntil("open");
        skin.SetBlendShapeWeight(0, 106);
        Play(0.2);
        car.transform.position = new Vector3(0, 0, 1.5f);
        PlayUntil("approached");
        int bakes = skin.Bakes;
        Play(1);
        Console.WriteLine(new JsonWriter("bakes_when_still").Add("count", skin.Bakes - bakes).Add("weight", skin.GetBlendShapeWeight(0)));
        car.transform.position = new Vector3(0, 0, 0.5f);
        Play(20, time => skin.SetBlendShapeWeight(0, 50 + 50 * Mathf.Sin(7 * time)));
    }

    // Twice the size of its mesh, which has each vertex twice, as at a seam.
    static void Flag()
    {
        GameObject flag = Mark(Things.Empty("flag", new Vector3(0, 0, 2))).gameObject;
        flag.transform.localScale = Vector3.one * 2;
        Mesh grid = Things.GridMesh(40), seamed = flag.AddComponent<SkinnedMeshRenderer>().sharedMesh = new Mesh { name = "Grid" };
        seamed.vertices = grid.vertices.SelectMany(point => new[] { point, point }).ToArray();
        seamed.SetTriangles(grid.GetIndices(0).Select((index, at) => 2 * index + at % 2).ToArray(), 0);
        var cloth = flag.AddComponent<Cloth>();
        Action<float> blow = reach => cloth.vertices = Array.ConvertAll(grid.Points, point => point * 2 + Vector3.forward * (reach * point.x));
        blow(0);

        var skin = Mark(Things.Empty("optimised", new Vector3(5, 0, 2))).gameObject.AddComponent<SkinnedMeshRenderer>();
        skin.sharedMesh = Things.CubeMesh();
        skin.sharedMesh.boneWeights = new BoneWeight[8];
        skin.sharedMesh.bindposes = new[] { Matrix4x4.Scale(Vector3.one) };
        skin.OptimisedBones = new[] { Things.Empty("hip", new Vector3(5, 0, 2)).transform };
        Connect();
        skin.OptimisedBones[0].position += Vector3.up * 2;
        for (int step = 0; step < 290; step++, Play(0.09)) blow(Mathf.Sin(step));
        blow(1);
        Play(1);
    }

    // A skin whose bones have no bind poses, a fire and an Object at no finite place, and cloth with its particles in another order.
    static void Faults()
    {
        GameObject stage = Mark(Things.Empty("stage", new Vector3(0, 0, 5))).gameObject, fire = Things.Empty("fire", Vector3.zero, stage);
        fire.AddComponent<ParticleSystemRenderer>().localBounds.center = Vector3.one * float.NaN;
        var skin = Things.Empty("skin", Vector3.zero, stage).AddComponent<SkinnedMeshRenderer>();
        skin.bones = new[] { stage.transform };
        (skin.sharedMesh = Things.CubeMesh()).boneWeights = new BoneWeight[8];
        Things.Cube("prop", Vector3.zero, stage);
        Mark(Things.Cube("lost", Vector3.one * float.NaN));
        GameObject flag = Mark(Things.Empty("flag", Vector3.zero)).gameObject;
        Mesh grid = flag.AddComponent<SkinnedMeshRenderer>().sharedMesh = Things.GridMesh(10);
        var cloth = flag.AddComponent<Cloth>();
        cloth.vertices = grid.vertices;
        Connect();
        cloth.vertices = grid.Points.Select((point, index) => grid.Points[index * 37 % 121] + Vector3.forward).ToArray();
        Play(5);
        fire.GetComponent<Renderer>().localBounds = new Bounds(Vector3.up * 2, Vector3.one);
        Play(0.2);
        headset.Scene.StartTrial(new Trial("1"));
        Step();
    }

    // A row of 2,000 trees along x. The prefab's trunk is a child, and stands on its origin.
    static void Forest()
    {
        GameObject prefab = Things.Empty("pine", new Vector3(7, 7, 7)), trunk = Things.Cube("trunk", new Vector3(0, 1, 0), prefab);
        trunk.transform.localScale = new Vector3(4, 2, 1);
        GameObject far = Things.Cube("billboard", Vector3.one * 50, prefab);
        prefab.AddComponent<LODGroup>().Levels = new[] { trunk, far }.Select(level => new LOD { renderers = new[] { level.GetComponent<Renderer>() } }).ToArray();
        var terrain = Mark(Things.Empty("wood", Vector3.zero)).gameObject.AddComponent<Terrain>();
        terrain.terrainData = new TerrainData
        {
            name = "ground", size = new Vector3(2000, 10, 10), Heights = new float[2, 2], IsSurface = new[,] { { true } },
            treePrototypes = new[] { new TreePrototype { prefab = prefab } },
            Trees = Enumerable.Range(0, 2000).Select(index => new TreeInstance
            {
                position = new Vector3(index / 2000f, 0, 0), widthScale = 2, heightScale = 3, rotation = 90 * Mathf.Deg2Rad,
            }).ToArray(),
        };
        Connect();
        PlayUntil("walk");
        car.transform.position = new Vector3(1990, 0, 0);
        Play(0.2);
        terrain.terrainData.Heights[0, 0] = 0.5f;
        TerrainCallbacks.heightmapChanged(terrain, new RectInt(), true);
        Play(0.2);
    }
}
