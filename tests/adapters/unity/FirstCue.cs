// The scene of docs/apps/unity.md, stepped by the stand-in against a real engine. It prints what happens.
// With an address, components are added as in the editor; without, they are as a scene of 0.1 has them.
using System;
using System.Diagnostics;
using System.Globalization;
using System.Threading;
using Gazecue;
using UnityEngine;

static class FirstCue
{
    static readonly Stopwatch clock = Stopwatch.StartNew();
    static bool isNew;

    static void Main(string[] arguments)
    {
        isNew = arguments.Length > 1;
        Thread.CurrentThread.CurrentCulture = new CultureInfo("de-DE");
        var camera = new GameObject("Main Camera");
        camera.transform.position = new Vector3(0, 1, -10);
        camera.AddComponent<Camera>();
        var headset = camera.Load<GazecueHeadset>(isNew);
        if (isNew) headset.address = arguments[1];
        headset.headsetId = arguments[0];
        headset.gazeSource = GazeSource.MouseInEditor;
        headset.onFirstLook.AddListener(id => Console.WriteLine("first look " + (id == "W\u00fcrfel" ? "cube" : id)));
        headset.enabled = true;

        GameObject cube = Thing("W\u00fcrfel", new Vector3(3, 1, -3));
        Thing("Sphere", new Vector3(-1.5f, 1, -3)).GetComponent<GazecueObject>().shape = GazecueObject.Shape.Sphere;
        cube.Load<GazecueCueDisplay>(false).enabled = true;
        Until("ready", () => headset.Ready);

        var markers = camera.AddComponent<GazecueMarkers>();
        markers.nineMarkers = false;
        markers.settleS = 0.1f;
        markers.holdS = 0.8f;
        markers.enabled = true;
        bool measured = false;
        headset.Events.EventReceived += heard => measured |= heard.Type == "marker" && heard.Fields.Number("error_deg") < 0.2;
        Until("marker measured", () => measured && !markers.enabled);

        var trigger = cube.AddComponent<GazecueTrigger>();
        var guide = cube.AddComponent<GazecueGuide>();
        bool looked = false, dwelt = false;
        trigger.durationS = 0.4f;
        trigger.onTriggered.AddListener(() => dwelt = true);
        guide.mayGrow = true;
        guide.timeoutS = 60;
        guide.onLooked.AddListener(() => looked = true);
        trigger.enabled = guide.enabled = camera.AddComponent<GazecueTrial>().enabled = true;
        Until("cue shown", () => IsLit && cube.transform.localScale.x > 1);

        Input.mousePosition = new Vector3(3 / 7f, 0, 0);
        Until("looked and dwelt", () => looked && dwelt);
        Until("highlight gone", () => !IsLit);
        Until("hint at the cube", () => headset.LatestHint.Valid && Math.Abs(headset.LatestHint.Direction.X - 0.394) < 0.01);

        Input.mousePosition = new Vector3(0, 0, 0);
        bool left = false;
        headset.Events.EventReceived += heard => left |= heard.Type == "object_leave";
        Until("looked away", () => left);
        guide.onFailed.AddListener(reason => Console.WriteLine("guide failed: " + reason));
        guide.enabled = true;
        Until("cue shown again", () => IsLit);

        // As an app does that ends its session on an event.
        headset.Events.EventReceived += heard => headset.enabled &= heard.Type != "status";
        Until("switched off by a callback", () => !headset.enabled);
        MonoBehaviour.RunFrame(clock.Elapsed.TotalSeconds);
        headset.enabled = true;
        MonoBehaviour.RunFrame(clock.Elapsed.TotalSeconds);
        Console.WriteLine(headset.Ready ? "ready too soon" : "waits for the engine again");
        headset.enabled = false;
    }

    static GameObject Thing(string name, Vector3 position)
    {
        GameObject thing = Things.Cube(name, position);
        var marked = thing.Load<GazecueObject>(isNew);
        if (!isNew) marked.shape = GazecueObject.Shape.Box;
        marked.enabled = true;
        return thing;
    }

    static bool IsLit { get { return Graphics.Drawn.Count > 0; } }

    static void Until(string what, Func<bool> holds)
    {
        for (double deadline = clock.Elapsed.TotalSeconds + 60; !holds(); Thread.Sleep(11))
        {
            if (clock.Elapsed.TotalSeconds > deadline) throw new TimeoutException("never " + what);
            MonoBehaviour.RunFrame(clock.Elapsed.TotalSeconds);
        }
        Console.WriteLine(what);
    }
}
