using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Net.WebSockets;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Gazecue
{
    /// <summary>Keeps a WebSocket to the engine open, off the app's threads, and carries on after a cut.</summary>
    sealed class Connection
    {
        const int SilenceMs = 3000, FirstRetryMs = 250, RetryMs = 1000, LingerMs = 2000;
        const int MaxUnread = 20000; // events, while the app is paused; the oldest are dropped

        /// <summary>All that the engine has said but hints, in order.</summary>
        public readonly ConcurrentQueue<EngineEvent> Unread = new ConcurrentQueue<EngineEvent>();
        public volatile EngineEvent NewestHint;
        public int Dropped;

        /// <summary>Counts the welcomes that made it forget the kept frames.</summary>
        public volatile int Session;

        /// <summary>The engine has asked for the kept frames, and waits for all that they build on.</summary>
        public volatile bool OwesAll;

        /// <summary>The kept frames began with the first, so they held every mesh.</summary>
        public volatile bool KeptAll;

        readonly Uri address;
        readonly Func<JsonWriter> greeting;
        readonly KeptFrames kept = new KeptFrames();
        readonly SemaphoreSlim wake = new SemaphoreSlim(0);
        readonly CancellationTokenSource abandon = new CancellationTokenSource();
        readonly Task running;
        volatile bool flowing, finishing, ended;
        string key;
        long heard;

        public Connection(Uri address, Func<JsonWriter> greeting)
        {
            this.address = address;
            this.greeting = greeting;
            Task earlier = ClosingLinks.All(); // one of which may still hold this id
            running = Task.Run(() => Run(earlier));
        }

        public bool IsOpen { get { return flowing; } }

        /// <summary>A frame made for an earlier session is dropped: it builds on what the engine has lost.</summary>
        public void Send(Frame frame, int session)
        {
            lock (kept)
            {
                if (session != Session || ended) return;
                kept.Add(frame, flowing);
            }
            Wake();
        }

        /// <summary>Delivers what is kept, then tells the engine that the app has finished.</summary>
        public Task Finish()
        {
            finishing = true;
            abandon.CancelAfter(LingerMs);
            Wake();
            return running;
        }

        void Wake()
        {
            if (wake.CurrentCount == 0) wake.Release();
        }

        async Task Run(Task earlier)
        {
            await earlier;
            while (!abandon.IsCancellationRequested && !ended)
            {
                try { await Converse(); }
                catch (Exception) { } // each runtime has its own ways to say that the engine is not there
                flowing = false;
                if (finishing && key == null) return;
                if (!ended) await Task.WhenAny(Task.Delay(key == null ? FirstRetryMs : RetryMs, abandon.Token));
            }
        }

        async Task Converse()
        {
            using (var socket = new ClientWebSocket())
            using (var silence = CancellationTokenSource.CreateLinkedTokenSource(abandon.Token))
            using (silence.Token.Register(socket.Abort))
            {
                CancellationToken stop = silence.Token;
                socket.Options.Proxy = null; // gaze goes to the engine and nowhere else
                silence.CancelAfter(SilenceMs);
                await socket.ConnectAsync(address, stop);
                await Write(socket, Encoding.ASCII.GetBytes(Hello()), WebSocketMessageType.Text, stop);
                Task sending = Task.CompletedTask;
                var buffer = new byte[16384];
                try
                {
                    for (string text; (text = await Read(socket, buffer, stop)) != null;)
                    {
                        silence.CancelAfter(SilenceMs);
                        EngineEvent said;
                        try { said = EngineEvent.Parse(text); }
                        catch (FormatException) { Interlocked.Increment(ref Dropped); continue; }
                        if (said.Type == "welcome" && !flowing) sending = SendFrames(socket, Welcome(said.Fields), silence);
                        Hear(said);
                    }
                }
                finally { silence.Cancel(); await sending; }
            }
        }

        string Hello()
        {
            JsonWriter hello = greeting().Add("keep_s", KeptFrames.KeepS);
            lock (kept) return hello.Add("key", key).Add("first_seq", kept.First).Add("heard", heard).ToString();
        }

        /// <returns>The number of the first frame to send.</returns>
        long Welcome(Fields welcome)
        {
            key = welcome.Text("key");
            lock (kept)
            {
                KeptAll = kept.First == 1;
                OwesAll = welcome.Flag("backlog") == true;
                if (OwesAll) heard = 0;
                else if (welcome.Flag("resumed") == true) kept.ForgetThrough((long)(welcome.Number("received") ?? 0));
                else
                {
                    kept.StartAfresh();
                    heard = 0;
                    Session++;
                }
                flowing = true;
                return kept.First;
            }
        }

        void Hear(EngineEvent said)
        {
            if (said.Type == "foveation") { NewestHint = said; return; }
            if (said.Type == "ack") lock (kept) kept.ForgetThrough((long)(said.Fields.Number("received") ?? 0));
            if (said.Type == "refused") ended = said.Fields.Flag("retry") != true;
            heard = (long)(said.Fields.Number("serial") ?? heard);
            Unread.Enqueue(said);
            if (Unread.Count > MaxUnread && Unread.TryDequeue(out said)) Interlocked.Increment(ref Dropped);
        }

        async Task SendFrames(ClientWebSocket socket, long seq, CancellationTokenSource silence)
        {
            await Task.Yield(); // a long backlog must not keep the caller from reading
            var text = new AsciiText();
            var meshes = new List<TriangleMesh>();
            CancellationToken stop = silence.Token;
            try
            {
                while (true)
                {
                    bool last = finishing;
                    Frame frame;
                    lock (kept)
                    {
                        if (seq < kept.First) break; // dropped unsent, so the engine must start afresh
                        frame = kept.Find(seq);
                    }
                    if (frame == null && last)
                    {
                        ended = true;
                        await socket.CloseOutputAsync(WebSocketCloseStatus.NormalClosure, "", stop);
                        return;
                    }
                    if (frame == null) { await wake.WaitAsync(stop); continue; }
                    text.Length = 0;
                    frame.WriteTo(text, meshes);
                    for (int index = 0; index < meshes.Count; index++) await Write(socket, meshes[index].ToBinary(), WebSocketMessageType.Binary, stop);
                    meshes.Clear();
                    seq++;
                    await socket.SendAsync(text.Segment, WebSocketMessageType.Text, true, stop);
                }
            }
            catch (Exception) { } // the link is down, which reading may not have shown yet
            silence.Cancel();
        }

        static Task Write(ClientWebSocket socket, byte[] message, WebSocketMessageType type, CancellationToken stop)
        {
            return socket.SendAsync(new ArraySegment<byte>(message), type, true, stop);
        }

        /// <returns>Null once the engine has closed.</returns>
        static async Task<string> Read(ClientWebSocket socket, byte[] buffer, CancellationToken stop)
        {
            var message = new MemoryStream();
            WebSocketReceiveResult piece;
            do
            {
                piece = await socket.ReceiveAsync(new ArraySegment<byte>(buffer), stop);
                if (piece.MessageType == WebSocketMessageType.Close) return null;
                message.Write(buffer, 0, piece.Count);
            } while (!piece.EndOfMessage);
            return Encoding.UTF8.GetString(message.GetBuffer(), 0, (int)message.Length);
        }
    }
}
