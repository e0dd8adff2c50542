// Looks at things through the real engine, and then goes from scene to scene. It prints what was looked at.
using System;
using System.Collections.Generic;
using Gazecue;
using UnityEngine;
using UnityEngine.SceneManagement;
using UnityEngine.UI;

static partial class Scenes
{
    static GameObject only;

    static void Tour(string id)
    {
        string address = headset.address;
        Action configure = () =>
        {
            headset.transport = address == "lsl" ? Transport.Lsl : Transport.WebSocket;
            headset.address = address;
            headset.gazeSource = GazeSource.MouseInEditor;
        };
        configure();
        headset.headsetId = id;
        headset.Scene.NewSubject(id + "-named");
        headset.Scene.StartPeriod("study");
        GameObject wall = Things.Cube("wall", new Vector3(0, 0, 9));
        wall.transform.localScale = new Vector3(100, 100, 1);
        Mark(wall).competes = false;
        GameObject menu = Menu("panel", new Vector3(-2, 1.5f, 2));
        Things.Ui<Image>("card", -250, 0, 300, 300, menu);
        Mark(Things.Ui<Image>("button", -250, 0, 150, 150, menu).gameObject);
        Pennant(new Vector3(-1, 3, 4));
        Fire(new Vector3(2, 1.5f, 3));
        Mark(Things.Cube("behind the fire", new Vector3(4.6f, 1.5f, 6)));
        // A pointer ends on a rope, which shows through a hole in a fence.
        Vector3 spot = new Vector3(1.05f, 2.06f, 3), behind = spot + Vector3.forward * 0.1f;
        Path<LineRenderer>(Mark(Things.Empty("pointer", Vector3.zero, car)).gameObject, Vector3.up, spot);
        Path<LineRenderer>(Mark(Things.Empty("rope", Vector3.zero)).gameObject, behind - Vector3.up, behind + Vector3.up);
        GameObject fence = Mark(Things.Empty("fence", new Vector3(0, 1.5f, 2))).gameObject;
        Draw(fence, CardMesh(), Cut(Picture()));
        Input.mousePosition = -Vector3.up;
        Connect();
        LookAt("rope", spot);
        LookAt("button", new Vector3(-2.25f, 1.5f, 2));
        LookAt("sprite", new Vector3(-0.5f, 3.3f, 4));
        LookAt("panel", new Vector3(-1.75f, 1.5f, 2));
        LookAt("fire", new Vector3(1.7f, 1.5f, 3));
        LookAt("behind the fire", new Vector3(4.4f, 1.5f, 6));

        Unload(camera, wall, menu, fence);
        Frames(5);
        Load("in the second scene", 0, true);
        configure();
        headset.onReady.AddListener(() => Console.WriteLine("ready in the second scene"));
        headset.enabled = true;
        LookAt(only.name, only.transform.position);

        Unload(camera, only);
        Load("in a scene with no headset", 2, false);
        Frames(1);
        LookAt(only.name, only.transform.position);

        GameObject[] before = { camera, only };
        Load("in an added scene", -2, true);
        configure();
        headset.enabled = true;
        Frames(2);
        Unload(before);
        Frames(1);
        LookAt(only.name, only.transform.position);

        headset.Scene.EndPeriod("study");
        // A later session would not know the period.
        Await(heard => heard.Type == "period_end" && heard.Subject == id + "-named");
        Console.WriteLine("the period ended for the named subject");
    }

    static void Load(string name, float x, bool hasHeadset)
    {
        Scene.Active = new Scene();
        Camera.main = (camera = Things.Empty("camera", new Vector3(0, 1.5f, 0))).AddComponent<Camera>();
        Mark(only = Things.Cube(name, new Vector3(x, 1.5f, 3)));
        if (hasHeadset) headset = camera.AddComponent<GazecueHeadset>();
    }

    static void Unload(params GameObject[] things)
    {
        things[0].scene.isLoaded = false;
        foreach (GameObject thing in things) UnityEngine.Object.Destroy(thing);
    }

    // Prints every object that gaze enters, up to the one that is meant.
    static void LookAt(string name, Vector3 point)
    {
        var entered = new List<string>();
        Input.mousePosition = new Vector3(point.x, point.y - 1.5f, 0) * (1 / point.z);
        Await(heard =>
        {
            if (heard.Type == "object_enter") entered.Add(heard.ObjectId);
            return entered.Contains(name);
        });
        Console.WriteLine(string.Join(", ", entered));
    }

    static void Await(Func<EngineEvent, bool> isAwaited)
    {
        bool hasCome = false;
        Listener events = GazecueHeadset.Current.Events;
        Action<EngineEvent> hear = heard => hasCome = hasCome || isAwaited(heard);
        events.EventReceived += hear;
        for (double deadline = clock.Elapsed.TotalSeconds + 60; !hasCome; Frames(1))
            if (clock.Elapsed.TotalSeconds > deadline) throw new TimeoutException("the event never came");
        events.EventReceived -= hear;
    }
}
