// Drives the Unity-free core and prints what it does, for test_unity.py to judge.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;
using System.Threading;
using Gazecue;

static class CoreChecks
{
    static void Main(string[] arguments)
    {
        Thread.CurrentThread.CurrentCulture = new CultureInfo(arguments[1]);
        switch (arguments[0])
        {
            case "culture": Console.WriteLine(1.5); break;
            case "messages": Messages(); break;
            case "repeats": Repeats(); break;
            case "listen": Listen(); break;
            case "rearm": Rearm(); break;
            case "keep": Keep(0); Keep(300000); break;
            case "holes": Holes(); break;
            case "close": SendAndClose(arguments[2]); break;
            case "scope": Console.WriteLine(LslScope.KeepToThisComputer() ?? "kept"); break;
        }
    }

    static void Messages()
    {
        var scene = new SceneOutbox();
        scene.NewSubject("P\u00f607", new Dictionary<string, object> { { "glasses", true }, { "age", 31 }, { "ipd", 62.5 } });
        scene.StartTrial(new Trial("7")
        {
            Objects = new[] { "cup" },
            Condition = "c12",
            Features = new Dictionary<string, Dictionary<string, float>> { { "cup", new Dictionary<string, float> { { "sought", 0.5f } } } },
            Attributes = new Dictionary<string, object> { { "note", null } },
        });
        scene.Sphere("cup", new Vec3(1.312f, -1e-5f, 1234.5f), 0.1f);
        scene.Box("T\u00fcr \"1\"\\ \ud83d\udeaa", new Vec3(1, 1, 3), new Vec3(4, 3, 0.1f), Quat.Identity, false, new Vec3(2, 2, -2));
        scene.Guide(new Guide("g", "cup")
        {
            Probability = 0.75f, TimeoutS = 4.5f, Rivals = new[] { "tv" }, Actions = new[] { CueAction.Highlight, CueAction.Grow },
            MaxScale = 1.5f, MaxMoveDeg = 10, MaxMove = 0.25f, MaxHighlight = 0.5f, OvertAfterS = 2,
            MoveTowards = new Vec3(0, 1, 2), Withhold = 0.25f, Seed = 2000000001,
        });
        scene.Trigger(new Trigger("t", "cup", Condition.Unnoticed)
        {
            DurationS = 0.5f, Cumulative = true, Probability = 0.7f, Rivals = new[] { "tv" },
            During = new[] { Cover.OutOfView, Cover.Blink }, Repeat = true, CooldownS = 1.5f,
        });
        scene.Cancel("g");
        scene.StartMarker(MarkerPurpose.Calibrate, new Vec3(0, 0.31f, 0.95f), 2);
        scene.EndMarker();
        scene.EndTrial();
        scene.Flush(0, Console.WriteLine);
        scene.Remove("cup");
        scene.Flush(0.01, Console.WriteLine);
        try { scene.Sphere("cup", Vec3.None, 1); }
        catch (ArgumentException error) { Console.Error.WriteLine(error.Message); }
    }

    static void Repeats()
    {
        var scene = new SceneOutbox();
        scene.NewSubject("P1");
        scene.Sphere("cup", new Vec3(), 1);
        scene.Sphere("tv", new Vec3(), 1);
        scene.Trigger(new Trigger("t", "cup", Condition.First));
        scene.Guide(new Guide("g", "cup"));
        foreach (double now in new[] { 0, 0.5, 1, 2 })
        {
            if (now == 2) { scene.Remove("tv"); scene.Cancel("t"); }
            var types = new List<string>();
            scene.Flush(now, json => types.Add(EngineEvent.Parse(json).Type));
            Console.WriteLine(string.Join(" ", types));
        }
    }

    static void Rearm()
    {
        var scene = new SceneOutbox();
        var listener = new Listener();
        scene.Open("p01", listener);
        scene.Trigger(new Trigger("t", "cup", Condition.Unnoticed));
        scene.Flush(0, json => { });
        foreach (double ageS in new[] { 1.0, 0 })
        {
            listener.Hear("{\"type\": \"trigger\", \"id\": \"t\", \"ttl_s\": 0.1}", 0, ageS);
            var types = new List<string>();
            scene.Flush(2 - ageS, json => types.Add(EngineEvent.Parse(json).Type));
            Console.WriteLine(string.Join(" ", types));
        }
    }

    // A minute with no link, at ten frames a second. Then the link is up, but nothing is acknowledged.
    static void Keep(int frameBytes)
    {
        var kept = new KeptFrames();
        var gaze = new byte[frameBytes];
        for (int tick = 0; tick < 1100; tick++)
        {
            double now = tick / 10.0;
            bool flowing = tick >= 649;
            kept.Add(new Frame { Time = now, Gaze = gaze }, flowing);
            if (!flowing && tick % 50 == 0) kept.Add(new Restatement { Time = now }, false);
            Frame first = kept.Find(kept.First);
            Console.WriteLine(new JsonWriter("kept").Add("frame_bytes", gaze.Length).Add("now", now).Add("since", first.Time).Add("restates", first is Restatement));
        }
    }

    static void Holes()
    {
        Func<string, byte[], TriangleMesh> mesh = (id, drawn) => new TriangleMesh(id, new float[] { 0, 0, 0, 1, 0, 0, 0, 1, 0 }, new[] { 0, 1, 2 },
            drawn == null ? null : new MeshMask { Uvs = new float[6], Width = 2, Height = 1, Drawn = drawn }, false);
        var meshes = new List<TriangleMesh> { mesh("plain", null), mesh("vast", new byte[48000000]), mesh("fence", new byte[] { 0, 1 }) };
        var binary = new List<TriangleMesh>();
        foreach (string messages in new[] { ",\"scene\":[{\"type\":\"trial_end\"}]", "" })
        {
            var text = new AsciiText();
            new Frame { Meshes = meshes, HeadAndScene = Encoding.ASCII.GetBytes(",\"restates\":\"scene\"" + messages) }.WriteTo(text, binary);
            Console.WriteLine(text);
        }
        Console.WriteLine(new JsonWriter("binary").Add("ids", binary.ConvertAll(each => each.Id)));
    }

    // Once a line is typed, sends trials over LSL and closes.
    static void SendAndClose(string headset)
    {
        var scene = new SceneOutbox();
        var link = new EngineLink(headset, scene, new Listener());
        Console.ReadLine();
        for (int trial = 0; trial < 200; trial++, Thread.Sleep(1))
        {
            scene.StartTrial(new Trial(trial.ToString()));
            link.Flush(link.Now);
        }
        link.Dispose();
    }

    // Each line is: the time, how long the text has waited, and the text or nothing.
    static void Listen()
    {
        var listener = new Listener();
        listener.CueChanged += cue => Console.WriteLine(new JsonWriter("cue").Add("state", cue.State).Add("object", cue.ObjectId)
            .Add("highlight", cue.Highlight).Add("scale", cue.Scale).Add("position", cue.Position).Add("turn", cue.Turn));
        listener.TriggerFired += fired => Console.WriteLine(new JsonWriter("trigger").Add("id", fired.Id));
        for (string line; (line = Console.ReadLine()) != null;)
        {
            string[] parts = line.Split(new[] { ' ' }, 3);
            double now = double.Parse(parts[0], CultureInfo.InvariantCulture);
            if (parts[2] != "") listener.Hear(parts[2], now, double.Parse(parts[1], CultureInfo.InvariantCulture));
            listener.Tick(now);
        }
        Console.WriteLine(new JsonWriter("end").Add("missed", listener.Missed).Add("ready", listener.Ready));
    }
}
