using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace Gazecue
{
    /// <summary>A renderer's mesh, through swaps, edits and changes of material.</summary>
    class MeshSource : PartSource
    {
        const double QuietS = 0.5; // a swap after this long without one goes at once, however large

        protected readonly Renderer Renderer;
        protected Mesh Mesh;

        /// <summary>One for each part. Null for a box.</summary>
        protected List<Piece> Pieces;

        /// <summary>How far the surface is from what the engine has.</summary>
        protected float OffM;
        protected double SendsFrom;

        readonly Opacities opacities;
        ShapeMemory[] memories;
        KnownMesh known;
        Mesh latest;
        int version;
        bool isBatched, isStale;
        double swappedAt = double.NegativeInfinity;

        public MeshSource(Renderer renderer)
        {
            Renderer = renderer;
            opacities = new Opacities(renderer);
        }

        /// <summary>How many shapes of each part to remember.</summary>
        protected virtual int RememberedShapes { get { return 1; } }

        protected virtual bool IsByBones { get { return false; } }

        protected override void Notice(Moment now)
        {
            bool wasQuiet = now.Time - swappedAt > QuietS;
            Mesh drawn = Renderers.MeshOf(Renderer);
            if (opacities.Notice(now) | HasNewLayout() | drawn != latest)
            {
                isStale = true;
                swappedAt = now.Time;
                latest = drawn;
            }
            if (drawn == null)
            {
                if (Parts.Count > 0) Parts = new List<Part>();
                return;
            }
            if (isStale && !wasQuiet && !now.Allows(SendsFrom)) return;
            if (isStale) known = KnownMesh.Of(Mesh = drawn);
            known.Notice(Mesh, isStale ? now.Urgent() : now);
            if (isStale) Build(now);
            else if (version != known.Version && now.Allows(SendsFrom)) FollowEdit(now);
            if (Pieces != null) Deform(now);
            if (isBatched && Pieces != null) FollowBatch();
        }

        protected override bool IsDrawn(Moment now) { return Renderers.IsShown(Renderer); }

        protected virtual bool HasNewLayout() { return isBatched != (isBatched = Renderer.isPartOfStaticBatch); }

        /// <summary>The Transform that the piece follows, or with no piece the one of the renderer's local bounds.</summary>
        protected virtual Transform FrameOf(Piece piece) { return isBatched ? null : Renderer.transform; }

        protected virtual List<Piece> Prepare(List<Piece> read) { return read; }

        protected virtual void FollowEdit(Moment now)
        {
            bool isNew;
            List<Piece> edited = ReadPieces(out isNew);
            if (edited == null || Pieces == null || !edited.Select(piece => piece.Glass).SequenceEqual(Pieces.Select(piece => piece.Glass))) Build(now);
            else
            {
                Pieces = edited;
                OffM = float.PositiveInfinity;
            }
        }

        protected virtual void Deform(Moment now)
        {
            if (OffM > 0 && now.Allows(SendsFrom) && OffM > now.ToleranceM(Renderer.bounds)) Reshape(now, index => Pieces[index].Mesh.Vertices);
        }

        /// <param name="vertices">Gives a part's coordinates as they are now.</param>
        protected void Reshape(Moment now, System.Func<int, float[]> vertices)
        {
            float toleranceM = now.ToleranceM(Renderer.bounds);
            long bytes = 0;
            OffM = 0;
            memories = memories ?? Parts.Select(part => new ShapeMemory(part, RememberedShapes)).ToArray();
            for (int index = 0; index < Parts.Count; index++)
                if (Parts[index].IsInWorld || Parts[index].Frame != null)
                    OffM = Mathf.Max(OffM, memories[index].Show(vertices(index), Pieces[index].Mesh.Triangles, Pieces[index].Mesh.Mask,
                        toleranceM, now.Allows(SendsFrom), ref bytes));
            if (bytes > 0) SendsFrom = Allowance.Sending.Spend(bytes, now.Time);
        }

        protected void Build(Moment now)
        {
            bool isNew, isFirst = version == 0;
            List<Piece> read = ReadPieces(out isNew);
            Pieces = read == null ? null : Prepare(read);
            isStale = false;
            memories = null;
            OffM = 0;
            if (Pieces == null)
            {
                Bounds box = isBatched ? Renderer.bounds : Renderer.localBounds;
                Parts = new List<Part> { new Part { Frame = FrameOf(null), Offset = box.center, Stretch = box.size, Hides = opacities.Each.Any(each => each != Opacity.Glass) } };
                Warning = "goes with a box in place of the mesh " + Mesh.name
                    + ", which the graphics API does not give back; tick Read/Write in its import settings, or untick Batching Static";
                return;
            }
            Parts = Pieces.ConvertAll(piece => new Part { Frame = FrameOf(piece), Mesh = piece.Mesh, Hides = !piece.Glass });
            if (isNew && !isFirst) SendsFrom = Allowance.Sending.Spend(Pieces.Sum(piece => piece.Mesh.Size), now.Time);
        }

        List<Piece> ReadPieces(out bool isNew)
        {
            version = known.Version;
            return known.Pieces(Mesh, Renderers.FirstSubMesh(Renderer), opacities.Each, IsByBones, out isNew);
        }

        // A batch's vertices are in the world, or in the frame of the root that a script combined it under.
        void FollowBatch()
        {
            Matrix4x4 pose = Renderer.localToWorldMatrix;
            foreach (Part part in Parts)
            {
                part.Offset = pose.MultiplyPoint3x4(Vector3.zero);
                part.Turn = pose.rotation;
                part.Stretch = pose.lossyScale;
            }
        }
    }
}
