using System;
using UnityEngine;

namespace Gazecue
{
    /// <summary>
    /// A line or a trail, as threads along it. Like specks, they take looks as near misses and cover under 1% of
    /// what is behind them. A baked mesh would hide that, or as glass take no look in front of a wall.
    /// </summary>
    sealed class LineSource : PartSource
    {
        const float Spacing = 3, Thickness = 0.02f; // in tolerances, so that all of a wide line is within 1° of a thread
        const int MaxThreads = 16;
        static Vector3[] points = new Vector3[0];

        readonly Renderer renderer;
        readonly LineRenderer line; // one of these two is null
        readonly TrailRenderer trail;
        ShapeMemory memory;
        float[] vertices = new float[0];
        int[] triangles = new int[0];
        int count, threads;
        double readsFrom, sendsFrom;

        public LineSource(Renderer renderer)
        {
            this.renderer = renderer;
            line = renderer as LineRenderer;
            trail = renderer as TrailRenderer;
            Parts.Add(new Part());
        }

        public override bool WaitsUntilShown { get { return true; } }

        int PositionCount { get { return line != null ? line.positionCount : trail.positionCount; } }

        protected override void Notice(Moment now)
        {
            if (!now.Allows(readsFrom) || !now.Allows(sendsFrom) || !HasPath(now)) return;
            Part part = Parts[0];
            float toleranceM = now.ToleranceM(renderer.bounds);
            // In its own frame, a line that only moves with its Transform sends no mesh.
            Transform frame = line != null && !line.useWorldSpace ? line.transform : null;
            Weave(ReadPoints(frame), frame, now.Eye, toleranceM);
            readsFrom = Allowance.Reading.Spend(vertices.Length / 3, now.Time);
            part.Frame = frame;
            if (memory == null)
            {
                part.Mesh = new TriangleMesh("line", vertices, triangles, true);
                memory = new ShapeMemory(part, 1);
            }
            long bytes = 0;
            memory.Show(vertices, triangles, null, toleranceM, true, ref bytes);
            if (bytes > 0) sendsFrom = Allowance.Sending.Spend(bytes, now.Time);
        }

        protected override bool IsDrawn(Moment now)
        {
            if (!HasPath(now)) return false;
            if (memory == null) LookOver(now.Urgent());
            return memory != null;
        }

        // A line that the viewer carries is taken for a pointer, which ends where they look.
        bool HasPath(Moment now)
        {
            return Renderers.IsShown(renderer) && PositionCount > 1 && !(line != null && line.transform.IsChildOf(now.Rig));
        }

        /// <returns>How many there are. They are in the world.</returns>
        int ReadPoints(Transform frame)
        {
            if (points.Length <= PositionCount) points = new Vector3[2 * PositionCount];
            int read = line != null ? line.GetPositions(points) : trail.GetPositions(points);
            if (line != null && line.loop) points[read++] = points[0];
            for (int index = 0; index < read; index++)
            {
                if (frame != null) points[index] = frame.TransformPoint(points[index]);
                if (!points[index].ToVec3().IsFinite) throw new ArgumentException("a line's positions must be finite numbers");
            }
            return read;
        }

        void Weave(int pointCount, Transform frame, Vector3 eye, float toleranceM)
        {
            // A trail's oldest point comes first, but its start is at the newest.
            float firstM = line != null ? line.startWidth : trail.endWidth, lastM = line != null ? line.endWidth : trail.startWidth;
            bool facesEye = (line != null ? line.alignment : trail.alignment) == LineAlignment.View;
            Vector3 forward = renderer.transform.forward;
            Resize(pointCount, (int)Mathf.Min(MaxThreads, 1 + Mathf.Max(0, Mathf.Max(firstM, lastM)) / (Spacing * toleranceM)));
            for (int index = 0; index < count; index++)
            {
                Vector3 along = points[Math.Min(index + 1, count - 1)] - points[Math.Max(index - 1, 0)];
                Vector3 across = Vector3.Cross(along.normalized, facesEye ? (points[index] - eye).normalized : forward).normalized;
                float widthM = firstM + (lastM - firstM) * index / (count - 1);
                for (int side = 0; side < 2 * threads; side++)
                {
                    Vector3 point = points[index] + across * (widthM * ((side / 2 + 0.5f) / threads - 0.5f) + side % 2 * Thickness * toleranceM);
                    (frame != null ? frame.InverseTransformPoint(point) : point).WriteTo(vertices, 2 * threads * index + side);
                }
            }
        }

        // Each thread has two vertices at a point, and one sliver of a triangle from there to the next.
        void Resize(int newCount, int newThreads)
        {
            if (newCount == count && newThreads == threads) return;
            count = newCount;
            threads = newThreads;
            vertices = new float[6 * threads * count];
            triangles = new int[3 * threads * (count - 1)];
            for (int at = 0; at < triangles.Length; at++) triangles[at] = at / 3 * 2 + (at % 3 == 2 ? 2 * threads : at % 3);
        }
    }
}
