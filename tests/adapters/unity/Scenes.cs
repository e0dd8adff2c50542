// The scenes that tests/support/app_scenes.py describes and judges, and the editor's helpers.
using System;
using System.Diagnostics;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;
using Gazecue;
using UnityEngine;

static partial class Scenes
{
    static readonly Stopwatch clock = Stopwatch.StartNew();
    static GameObject car, camera;
    static GazecueHeadset headset;

    static void Main(string[] arguments)
    {
        if (arguments[0] == "upgrade") { Console.WriteLine(Gazecue.Editor.CopiedFolder.Replace(arguments[1], arguments[2], arguments[3])); return; }
        if (arguments[0] == "manifest") { new Gazecue.Editor.AndroidPermissions().OnPostGenerateGradleAndroidProject(arguments[1]); return; }
        if (arguments[0] == "defaults") { Defaults(); return; }
        car = Things.Empty("car", new Vector3(0, 0, 0));
        camera = Things.Empty("camera", new Vector3(0, 1.5f, 0), car);
        camera.AddComponent<Camera>();
        headset = AddHeadset(arguments[1]);
        switch (arguments[0])
        {
            case "street": Street(); break;
            case "fast_tracker": FastTracker(); break;
            case "no_tracker": NoTracker(); break;
            case "next_scene": NextScene(); break;
            case "early_trial": EarlyTrial(); break;
            case "held_trial": HeldTrial(arguments[1]); break;
            case "hills": Hills(); break;
            case "cart": Cart(); break;
            case "flicker": Flicker(); break;
            case "imported": Imported(); break;
            case "flat": Flat(); break;
            case "changes": Changes(); break;
            case "face": Face(); break;
            case "flag": Flag(); break;
            case "faults": Faults(); break;
            case "forest": Forest(); break;
            case "lines": Lines(); break;
            case "cut_outs": CutOuts(); break;
            case "tour": Tour(arguments[2]); break;
        }
        headset.enabled = false;
        ClosingLinks.Wait();
        // Mono's own exit now and then waits up to a minute for an idle thread of its pool.
        if (Environment.OSVersion.Platform == PlatformID.Unix) ExitAtOnce(0);
    }

    [DllImport("libc", EntryPoint = "_exit")]
    static extern void ExitAtOnce(int code);

    static GazecueHeadset AddHeadset(string address)
    {
        var added = camera.AddComponent<GazecueHeadset>();
        added.address = address;
        added.gazeSource = GazeSource.Head;
        return added;
    }

    static GazecueObject Mark(GameObject thing)
    {
        var marked = thing.AddComponent<GazecueObject>();
        marked.enabled = true;
        return marked;
    }

    static void Frames(int count)
    {
        for (; count > 0; count--, Thread.Sleep(5)) MonoBehaviour.RunFrame(clock.Elapsed.TotalSeconds);
    }

    static void Connect()
    {
        headset.enabled = true;
        while (!headset.Ready) Frames(1);
        Frames(2);
    }

    static void Street()
    {
        Mark(Things.Cube("dial", new Vector3(0, 1, 1), car));
        Mark(Things.Cube("visor", new Vector3(0, 0, 2), camera));
        GameObject house = Things.Empty("house", new Vector3(10, 0, 0));
        house.transform.localRotation = Quaternion.AngleAxis(90, Vector3.up);
        house.transform.localScale = Vector3.one * 2;
        Things.Cube("wall", new Vector3(1, 0, 0), house);
        Things.Cube("window", new Vector3(0, 2, 0), house).GetComponent<Renderer>().sharedMaterials[0].renderQueue = 3000;
        GameObject door = Things.Cube("door", new Vector3(0, 0, 1), house);
        door.transform.localScale = new Vector3(-1, 1, 0.5f);
        Mark(door);
        Mark(house);

        GameObject shelf = Things.Empty("shelf", new Vector3(-5, 0, 0));
        for (int index = 0; index < 2; index++) Things.Cube("book", new Vector3(0, index, 0), shelf);
        Mark(shelf).childrenAreObjects = true;

        GameObject actor = Things.Empty("actor", new Vector3(0, 0, 5));
        var skin = Things.Empty("skin", Vector3.zero, actor).AddComponent<SkinnedMeshRenderer>();
        Transform hand = Things.Empty("hand", new Vector3(0, 1, 0), actor).transform;
        Vector3[] corners = { Vector3.zero, new Vector3(1, 0, 0), new Vector3(0, 0.5f, 0) };
        skin.bones = new[] { actor.transform, hand };
        skin.sharedMesh = new Mesh
        {
            name = "actor",
            vertices = corners.Concat(corners.Select(corner => corner + Vector3.up)).ToArray(),
            boneWeights = Enumerable.Range(0, 6).Select(index => new BoneWeight { boneIndex0 = index / 3 }).ToArray(),
            bindposes = new[] { Vector3.zero, -Vector3.up }.Select(shift => Matrix4x4.TRS(shift, Quaternion.identity, Vector3.one)).ToArray(),
        };
        skin.sharedMesh.SetTriangles(Enumerable.Range(0, 6).ToArray(), 0);
        Mark(actor);

        GameObject ghost = Things.Cube("ghost", new Vector3(0, 5, 0));
        Mark(ghost);
        GazecueObject litter = Mark(Things.Cube("litter", Vector3.zero));
        Connect();
        headset.Scene.StartPeriod("ride");
        ghost.GetComponent<Renderer>().enabled = false;
        litter.enabled = false;
        hand.localPosition = new Vector3(0, 3, 0);
        for (int step = 1; step <= 10; step++, Frames(1)) car.transform.position = new Vector3(0.3f * step, 0, 0);
    }

    static void FastTracker()
    {
        headset.gazeSource = GazeSource.Script;
        headset.channels = new[] { "pupil_mm" };
        Connect();
        for (int sample = 0; sample < 20; sample++, Frames(sample % 2))
        {
            if (sample > 0) headset.SetChannel("pupil_mm", sample);
            headset.PushGaze(Vector3.forward, null, 1, 0.03);
        }
    }

    static void NoTracker()
    {
        headset.gazeSource = GazeSource.EyeTracker;
        headset.headIfNoTracker = true;
        Connect();
        for (int step = 0; step < 110; step++) MonoBehaviour.RunFrame(Time.unscaledTimeAsDouble + 0.1);
        Connect();
    }

    static void NextScene()
    {
        Connect();
        headset.Scene.NewSubject("s07");
        headset.enabled = false;
        headset = AddHeadset(headset.address);
        Connect();
    }

    static void Defaults()
    {
        var thing = new GameObject("thing");
        Console.WriteLine(thing.AddComponent<GazecueHeadset>().transport + " " + thing.AddComponent<GazecueObject>().shape);
        foreach (bool isNew in new[] { true, false })
            Console.WriteLine(thing.Load<GazecueHeadset>(isNew).transport + " " + thing.Load<GazecueObject>(isNew).sendsParent + " " + thing.Load<GazecueCueDisplay>(isNew).showsArrow);
    }

    static void EarlyTrial()
    {
        var trial = Things.Empty("trial", Vector3.zero).AddComponent<GazecueTrial>();
        trial.objects = new[] { Mark(Things.Cube("cup", new Vector3(0, 1, 2))) };
        trial.enabled = true;
        Connect();
    }

    // A ramp along x, too fine to be sent as it is, with one hole.
    static void Hills()
    {
        GameObject hills = Things.Empty("hills", new Vector3(10, 1, 20));
        hills.transform.localRotation = Quaternion.AngleAxis(90, Vector3.up);
        hills.transform.localScale = Vector3.one * 2;
        var data = hills.AddComponent<Terrain>().terrainData = new TerrainData
        {
            name = "ramp", size = new Vector3(1024, 100, 512), Heights = new float[1025, 1025], IsSurface = new bool[1025, 1025],
        };
        for (int z = 0; z <= 1024; z++)
            for (int x = 0; x <= 1024; x++)
            {
                data.Heights[z, x] = x / 1024f;
                data.IsSurface[z, x] = x != 1 || z != 9;
            }
        Mark(hills);
        Connect();
    }

    static void HeldTrial(string id)
    {
        headset.headsetId = id;
        headset.transport = Transport.Lsl;
        headset.Scene.StartPeriod("ride");
        bool ended = false;
        headset.Events.EventReceived += heard =>
        {
            ended |= heard.Type == "period_end";
            if (heard.Type != "trial_start") return;
            headset.Scene.EndPeriod("ride");
            Console.WriteLine("trial of " + string.Join(" ", heard.Fields.Items<string>("objects")));
        };
        GameObject stimuli = Things.Empty("stimuli", Vector3.zero), cup = Things.Cube("cup", new Vector3(0, 1, 2), stimuli);
        Mark(cup);
        stimuli.AddComponent<GazecueTrial>().enabled = headset.enabled = true;
        for (; !ended; Thread.Sleep(11))
        {
            MonoBehaviour.RunFrame(clock.Elapsed.TotalSeconds / 100); // so that a busy machine has time to connect
            if (clock.Elapsed.TotalSeconds > 60) throw new TimeoutException("the period never ended");
            if (cup.activeSelf != headset.Ready) Console.WriteLine("shown at the wrong time");
        }
    }

    static GazecueCueDisplay Cued(GameObject parent)
    {
        headset.enabled = true;
        GameObject lantern = Things.Cube("lantern", new Vector3(0, 1.5f, 4), parent);
        Mark(lantern);
        var display = lantern.AddComponent<GazecueCueDisplay>();
        display.enabled = true;
        return display;
    }

    static void Say(string state, string fields)
    {
        headset.Events.Hear("{\"type\":\"cue\",\"id\":\"g\",\"object\":\"lantern\",\"ttl_s\":1e9,\"state\":\"" + state + "\"" + fields + "}", 0);
    }

    static void Step() { MonoBehaviour.RunFrame(Time.unscaledTimeAsDouble + 0.02); }

    static void Cart()
    {
        GameObject cart = Things.Empty("cart", Vector3.zero);
        Transform lantern = Cued(cart).transform;
        Mark(cart);
        Say("on", ",\"scale\":2,\"position\":[1,1.5,4]");
        for (int frame = 0; frame < 120; frame++)
        {
            // The cart has moved on since the engine worked out the place in the world.
            if (frame == 20) Say("on", ",\"scale\":2,\"position\":[1.1,1.5,4],\"local_position\":[1,1.5,4]");
            if (frame == 80) Say("done", "");
            if (frame == 110) camera.transform.rotation = Quaternion.AngleAxis(180, Vector3.up);
            Step();
            cart.transform.position += new Vector3(0.01f, 0, 0);
            Console.WriteLine(new JsonWriter("shown").Add("x", lantern.localPosition.x).Add("scale", lantern.localScale.x));
        }
    }

    static void Flicker()
    {
        Cued(null);
        for (int frame = 0; frame < 80; frame++)
        {
            Say("on", new[] { ",\"highlight\":1", "", ",\"turn\":\"left\"", "" }[frame % 4]);
            Step();
            Console.WriteLine(new JsonWriter("shown").Add("time", Time.unscaledTimeAsDouble).Add("lit", Graphics.Drawn.Count > 0)
                .Add("arrow_x", camera.transform.childCount > 0 ? camera.transform.GetChild(0).localPosition.x : 0));
        }
    }
}
