using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using Unity.Collections;
using UnityEngine;
using UnityEngine.Rendering;

namespace Gazecue
{
    /// <summary>A mesh's pieces, which a thousand chairs read once, and whether a script has edited it since.</summary>
    sealed class KnownMesh
    {
        const int SliceVertices = 2048; // checked at a time, so that a large mesh makes no slow frame
        const int MaxKeys = 64; // a submesh, since a script may give a cut-out ever new settings
        static ConditionalWeakTable<Mesh, KnownMesh> all = new ConditionalWeakTable<Mesh, KnownMesh>();

        /// <summary>Counts the edits.</summary>
        public int Version;

        // The key says which submeshes, and how each hides.
        readonly Dictionary<string, List<Piece>> pieces = new Dictionary<string, List<Piece>>();
        Bounds bounds;
        long indexCount;
        int vertexCount = -1, nextSlice;
        int[] sums;
        double noticedAt = double.NaN, readsFrom, checksFrom;

        // GetOrCreateValue finds the constructor by reflection, so a build's code stripping may take it away.
        public static KnownMesh Of(Mesh mesh) { return all.GetValue(mesh, unknown => new KnownMesh()); }

        // With domain reload off, a model may have been imported anew since the last Play.
        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.SubsystemRegistration)]
        static void StartAfresh() { all = new ConditionalWeakTable<Mesh, KnownMesh>(); }

        /// <summary>Makes the next Notice take it for edited.</summary>
        public void Forget()
        {
            vertexCount = -1;
            noticedAt = double.NaN;
        }

        /// <param name="isNew">Whether they had to be read.</param>
        /// <returns>Null if the mesh cannot be read.</returns>
        public List<Piece> Pieces(Mesh mesh, int firstSubMesh, Opacity[] opacities, bool byBones, out bool isNew)
        {
            string key = firstSubMesh + " " + byBones + " " + string.Join(";", Array.ConvertAll(opacities, opacity => opacity.Key));
            if (pieces.Count >= MaxKeys * Math.Max(1, mesh.subMeshCount) && !pieces.ContainsKey(key)) pieces.Clear();
            if (isNew = !pieces.ContainsKey(key)) pieces[key] = Piece.Split(mesh, firstSubMesh, opacities, byBones);
            return pieces[key];
        }

        public void Notice(Mesh mesh, Moment now)
        {
            if (now.Time == noticedAt || !now.Allows(readsFrom) || (vertexCount >= 0 && !mesh.isReadable)) return;
            noticedAt = now.Time;
            long indices = 0;
            for (int index = 0; index < mesh.subMeshCount; index++) indices += mesh.GetIndexCount(index);
            if (mesh.vertexCount == vertexCount && indices == indexCount && mesh.bounds == bounds && !HasMovedVertices(mesh, now)) return;
            if (Version++ > 0) readsFrom = Allowance.Reading.Spend(mesh.vertexCount, now.Time);
            vertexCount = mesh.vertexCount;
            indexCount = indices;
            bounds = mesh.bounds;
            pieces.Clear();
            sums = new int[mesh.isReadable ? (vertexCount + SliceVertices - 1) / SliceVertices : 0];
            for (int slice = 0; slice < sums.Length; slice++) sums[slice] = Sum(mesh, slice);
        }

        // Unity does not change the bounds when a script sets the vertices.
        bool HasMovedVertices(Mesh mesh, Moment now)
        {
            if (sums.Length == 0 || now.Time < checksFrom) return false;
            checksFrom = Allowance.Checking.Spend(Math.Min(vertexCount, SliceVertices), now.Time);
            nextSlice %= sums.Length;
            if (Sum(mesh, nextSlice) != sums[nextSlice]) return true;
            nextSlice++;
            return false;
        }

        int Sum(Mesh mesh, int slice)
        {
            int stream = mesh.GetVertexAttributeStream(VertexAttribute.Position), stride = mesh.GetVertexBufferStride(stream) / 4;
            int offset = mesh.GetVertexAttributeOffset(VertexAttribute.Position) / 4, width = Math.Min(3, stride - offset), sum = 0;
            using (Mesh.MeshDataArray data = Mesh.AcquireReadOnlyMeshData(mesh)) // which copies nothing
            {
                NativeArray<int> words = data[0].GetVertexData<int>(stream);
                for (int index = slice * SliceVertices; index < Math.Min(vertexCount, (slice + 1) * SliceVertices); index++)
                    for (int word = 0; word < width; word++) sum = unchecked((sum << 5 | (int)((uint)sum >> 27)) * 31 + words[index * stride + offset + word]);
            }
            return sum;
        }
    }
}
