using System.Collections.Generic;

namespace Gazecue
{
    /// <summary>The frames that the engine has not acknowledged, to send again after a cut. Lock it to use it.</summary>
    sealed class KeptFrames
    {
        public const double KeepS = 30, RestateS = 5;
        public const long MaxBytes = 64000000;
        const double OldestS = KeepS + 2 * RestateS; // so that frames kept through a cut have time to leave

        readonly Dictionary<long, Frame> frames = new Dictionary<long, Frame>();
        readonly Queue<Frame> restatements = new Queue<Frame>(); // those after the first frame
        long bytes;

        /// <summary>The oldest frame's number, or the next one's if there is none.</summary>
        public long First { get; private set; } = 1;

        public long Next { get { return First + frames.Count; } }

        /// <param name="flowing">The link is up, so a scene's large meshes are about to leave.</param>
        public void Add(Frame frame, bool flowing)
        {
            frames[frame.Seq = Next] = frame;
            bytes += Counted(frame);
            if (frame is Restatement && frame.Seq > First) restatements.Enqueue(frame);
            // The engine cannot use a trial that began before the first restatement that it gets.
            while (!flowing && restatements.Count > 0 && (frame.Time - restatements.Peek().Time >= KeepS || bytes > MaxBytes))
                ForgetThrough(restatements.Peek().Seq - 1);
            while (frames.Count > 0 && (frame.Time - frames[First].Time > OldestS || (bytes > MaxBytes && !flowing))) ForgetThrough(First);
        }

        public Frame Find(long seq)
        {
            Frame frame;
            return frames.TryGetValue(seq, out frame) ? frame : null;
        }

        public void ForgetThrough(long seq)
        {
            for (; First <= seq && frames.Count > 0; First++)
            {
                bytes -= Counted(frames[First]);
                frames.Remove(First);
            }
            while (restatements.Count > 0 && restatements.Peek().Seq <= First) restatements.Dequeue();
        }

        public void StartAfresh()
        {
            ForgetThrough(Next);
            First = 1;
        }

        // The first frame holds the whole scene's meshes, which must not cost it its trial.
        static long Counted(Frame frame) { return frame.Seq == 1 ? 0 : frame.Size; }
    }
}
