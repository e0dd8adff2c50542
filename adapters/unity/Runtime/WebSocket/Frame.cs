using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;

namespace Gazecue
{
    /// <summary>One frame's JSON fields, each with a leading comma, and the meshes that its messages need.</summary>
    class Frame
    {
        public const string SceneOpening = ",\"scene\":[";
        const long MaxTextBytes = 60000000; // the engine takes no message over 64 MB
        const int MeshFieldsBytes = 1000; // at most, for a mesh's id and the names of its fields

        public double Time;
        public long Seq;
        public byte[] HeadAndScene, Gaze;
        public List<TriangleMesh> Meshes;

        public long Size { get { return (HeadAndScene?.Length ?? 0) + (Gaze?.Length ?? 0) + (Meshes?.Sum(mesh => mesh.Size) ?? 0); } }

        /// <summary>Only text can say where a mesh has holes, so those meshes go in it while there is room.</summary>
        /// <param name="before">Gains the other meshes, which go ahead as binary messages.</param>
        public void WriteTo(AsciiText text, List<TriangleMesh> before)
        {
            List<string> within = null;
            long room = MaxTextBytes - (HeadAndScene?.Length ?? 0);
            for (int index = 0; index < Meshes?.Count; index++)
            {
                TriangleMesh mesh = Meshes[index];
                if (mesh.Mask == null || mesh.Size > room) { before.Add(mesh); continue; }
                room -= mesh.Size + MeshFieldsBytes;
                (within = within ?? new List<string>()).Add(mesh.ToJson());
            }
            text.Add("{\"type\":\"frame\",\"seq\":").Add(Seq).Add(",\"time\":").Add(Time);
            if (within == null) text.Add(HeadAndScene);
            else text.Add(WithFirstMessages(string.Join(",", within)));
            text.Add(Gaze).Mark('}');
        }

        string WithFirstMessages(string messages)
        {
            string fields = Encoding.ASCII.GetString(HeadAndScene);
            int at = fields.IndexOf(SceneOpening, StringComparison.Ordinal);
            return at < 0 ? fields + SceneOpening + messages + "]" : fields.Insert(at + SceneOpening.Length, messages + ",");
        }
    }

    /// <summary>A frame that holds the standing state, so that those after it need none before it.</summary>
    sealed class Restatement : Frame { }
}
