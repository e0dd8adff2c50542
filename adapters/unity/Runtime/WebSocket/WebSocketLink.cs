using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Threading;

namespace Gazecue
{
    /// <summary>One headset's link over WebSocket to `gazecue run`.</summary>
    public sealed class WebSocketLink : IEngineLink, IMovableLink
    {
        public const string ThisComputer = "ws://127.0.0.1:5589";

        const double HintLifeS = 0.1;
        const double GazeWaitS = 0.25; // the oldest that a tracker's sample can be and keep its time

        /// <summary>The types of event to ask for: all but `view`.</summary>
        static readonly string[] EventTypes =
        {
            "subject_start", "subject_end", "fixation_start", "saccade_start", "fixation", "pursuit", "saccade", "blink",
            "object_enter", "object_leave", "trial_start", "prediction", "first_hit", "trial_end", "period_start", "period_end", "eyes_lost",
            "attention", "foveation", "cue", "trigger", "marker", "problem", "status", "density",
        };

        static readonly Stopwatch sinceStart = Stopwatch.StartNew();

        readonly Func<double> clock;
        readonly HeadsetInfo headset;
        SceneOutbox scene;
        Listener listener;
        readonly Connection connection;
        readonly AsciiText text = new AsciiText(), gazeText = new AsciiText();
        readonly Action<SceneMessage> write;
        readonly Action<TriangleMesh> attach;

        // Frames must leave in time order, so each waits here for the gaze that was sampled before it.
        readonly Queue<Frame> waiting = new Queue<Frame>();
        Frame building;
        List<TriangleMesh> meshesAtCut; // the kept frames need them, even if the scene has changed since
        double sentUntil = double.NegativeInfinity, restatedAt = double.NegativeInfinity;
        int session = -1, messages;
        bool disposed;

        /// <param name="token">The engine's, if it has one.</param>
        /// <param name="clock">The app's own steady clock in seconds, if its stamps are on one. Any thread may read it.</param>
        /// <exception cref="ArgumentException">The address is not a WebSocket's.</exception>
        public WebSocketLink(HeadsetInfo headset, SceneOutbox scene, Listener listener, string address = ThisComputer, string token = null,
            Func<double> clock = null)
        {
            Uri uri;
            if (!Uri.TryCreate(address, UriKind.Absolute, out uri) || (uri.Scheme != "ws" && uri.Scheme != "wss"))
                throw new ArgumentException("the engine's address must be like " + ThisComputer + ", not '" + address + "'");
            this.clock = clock ?? (() => sinceStart.Elapsed.TotalSeconds);
            this.headset = headset;
            this.scene = scene;
            this.listener = listener;
            write = message => message.WriteTo(text.Add(messages++ == 0 ? Frame.SceneOpening : ","));
            attach = Attach;
            scene.Open(headset.Id, listener);
            connection = new Connection(uri, () => new JsonWriter("hello").Add("headset", headset.Id).Add("axes", "unity").Add("time", Now)
                .Add("events", EventTypes).Add("gaze_source", headset.GazeSource).Add("simulated", headset.Simulated)
                .Add("channels", headset.Channels).Add("token", string.IsNullOrEmpty(token) ? null : token));
        }

        public double Now { get { return clock(); } }

        /// <summary>While it is not, frames are kept for at least 30 s.</summary>
        public bool IsConnected { get { return connection.IsOpen; } }

        public void Poll()
        {
            double now = Now;
            listener.Missed += Interlocked.Exchange(ref connection.Dropped, 0);
            EngineEvent said;
            while (!disposed && connection.Unread.TryDequeue(out said))
            {
                if (said.Type == "welcome" || said.Type == "ack") listener.NoteEngine(now);
                else listener.Hear(said, now, AgeS(said, now));
            }
            listener.Tick(now);
        }

        public Hint LatestHint()
        {
            EngineEvent newest = connection.NewestHint;
            return newest != null && !disposed && AgeS(newest, Now) < HintLifeS ? new Hint(newest.Fields) : Hint.None;
        }

        public void Head(Vec3 position, Quat rotation, double stamp)
        {
            text.Length = 0;
            text.Add(",\"head\":{\"position\":").Add(position).Add(",\"rotation\":").Add(rotation).Mark('}');
        }

        public void Flush(double frameStamp)
        {
            int current = connection.Session;
            if (current != session) scene.Restate(frameStamp);
            Frame frame = Build(new Frame { Time = frameStamp }), restatement = null;
            bool open = connection.IsOpen;
            if (open ? connection.OwesAll : frameStamp > restatedAt + KeptFrames.RestateS) restatement = Restate(frameStamp, open);
            if (open) restatedAt = double.NegativeInfinity;
            lock (waiting)
            {
                if (current != session) waiting.Clear();
                session = current;
                if (frame.Size > 0) waiting.Enqueue(frame);
                if (restatement != null) waiting.Enqueue(restatement);
                ReleaseBefore(headset.GazeSource == GazeKind.Head ? double.PositiveInfinity : frameStamp - GazeWaitS);
            }
        }

        public void Gaze(Vec3 direction, Vec3 origin, float confidence, double stamp, float[] channels = null)
        {
            lock (waiting)
            {
                ReleaseBefore(stamp);
                Frame frame = waiting.Count > 0 && waiting.Peek().Time == stamp ? waiting.Dequeue() : new Frame { Time = stamp };
                gazeText.Length = 0;
                gazeText.Add(",\"gaze\":{\"direction\":");
                if (direction.IsFinite) gazeText.Add(direction);
                else gazeText.Add("null");
                if (origin.IsFinite) gazeText.Add(",\"origin\":").Add(origin);
                if (confidence < 1) gazeText.Add(",\"confidence\":").Add(confidence);
                for (int index = 0; index < channels?.Length; index++) gazeText.Add(index == 0 ? ",\"channels\":[" : ",").Add(channels[index]);
                if (channels?.Length > 0) gazeText.Mark(']');
                frame.Gaze = gazeText.Mark('}').ToBytes();
                Release(frame);
            }
        }

        void IMovableLink.MoveTo(SceneOutbox nextScene, Listener nextListener)
        {
            nextScene.TakeOver(scene, listener, nextListener);
            scene = nextScene;
            listener = nextListener;
        }

        public void Dispose()
        {
            if (disposed) return;
            disposed = true;
            Flush(Now);
            lock (waiting) ReleaseBefore(double.PositiveInfinity);
            ClosingLinks.Add(connection.Finish());
            scene.Close(listener);
            listener.Disconnect();
        }

        // Since the input that it was decided on, so that what waited out a cut is not acted on.
        static double AgeS(EngineEvent said, double now) { return Math.Max(0, now - (said.Fields.Number("app_time") ?? now)); }

        Frame Build(Frame frame)
        {
            building = frame;
            messages = 0;
            scene.Flush(frame.Time, double.MaxValue, attach, write);
            if (messages > 0) text.Mark(']');
            building.HeadAndScene = text.ToBytes();
            text.Length = 0;
            return building;
        }

        // Says what stands, for an engine that may get the kept frames and none before them.
        Frame Restate(double stamp, bool open)
        {
            scene.Restate(stamp);
            text.Add(open ? ",\"restates\":\"all\"" : ",\"restates\":\"scene\"");
            Frame frame = Build(new Restatement { Time = stamp });
            if (open) connection.OwesAll = false;
            if (!open && double.IsNegativeInfinity(restatedAt)) meshesAtCut = frame.Meshes;
            if (!open || connection.KeptAll) frame.Meshes = null;
            else if (meshesAtCut != null) frame.Meshes = meshesAtCut.Union(frame.Meshes ?? meshesAtCut).ToList();
            if (open) meshesAtCut = null;
            restatedAt = stamp;
            return frame;
        }

        void Attach(TriangleMesh mesh)
        {
            if (mesh.PlainSize > KeptFrames.MaxBytes - 1000)
                connection.Unread.Enqueue(EngineEvent.Parse(new JsonWriter("problem").Add("message", "the mesh '" + mesh.Id + "' is over 64 MB, and is left out").ToString()));
            else (building.Meshes = building.Meshes ?? new List<TriangleMesh>()).Add(mesh);
        }

        void ReleaseBefore(double time)
        {
            while (waiting.Count > 0 && waiting.Peek().Time < time) Release(waiting.Dequeue());
        }

        void Release(Frame frame)
        {
            sentUntil = frame.Time = Math.Max(frame.Time, sentUntil);
            connection.Send(frame, session);
        }
    }
}
