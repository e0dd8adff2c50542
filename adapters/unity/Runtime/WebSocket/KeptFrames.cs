using System.Collections.Generic;
using System.Linq;

namespace Gazecue
{
    /// <summary>One frame's JSON fields, each with a leading comma, and the meshes that go before it.</summary>
    sealed class Frame
    {
        public double Time;
        public long Seq;
        public byte[] HeadAndScene, Gaze;
        public List<TriangleMesh> Meshes;

        public long Size { get { return (HeadAndScene?.Length ?? 0) + (Gaze?.Length ?? 0) + (Meshes?.Sum(mesh => mesh.Size) ?? 0); } }
    }

    /// <summary>The frames that the engine has not acknowledged, to send again after a cut. Lock it to use it.</summary>
    sealed class KeptFrames
    {
        public const double KeepS = 30;
        public const long MaxBytes = 64000000;

        readonly Dictionary<long, Frame> frames = new Dictionary<long, Frame>();
        long bytes;

        /// <summary>The oldest frame's number, or the next one's if there is none.</summary>
        public long First { get; private set; } = 1;

        public long Next { get { return First + frames.Count; } }

        /// <param name="flowing">The link is up, so a scene's large meshes are about to leave.</param>
        public void Add(Frame frame, bool flowing)
        {
            frames[frame.Seq = Next] = frame;
            bytes += Counted(frame);
            while (frames.Count > 0 && (frame.Time - frames[First].Time > KeepS || (bytes > MaxBytes && !flowing))) ForgetThrough(First);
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
