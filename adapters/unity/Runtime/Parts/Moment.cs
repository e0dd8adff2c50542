using System;
using UnityEngine;

namespace Gazecue
{
    /// <summary>The time and the viewer's place, from which follows whether a change of shape matters.</summary>
    struct Moment
    {
        const float ToleranceDeg = 0.5f; // half of a good tracker's error
        const float NearestM = 0.3f;

        public double Time;
        public Vector3 Eye;

        /// <summary>What carries the viewer and their controllers; the head, if nothing does.</summary>
        public Transform Rig;

        /// <summary>A trial begins or a thing appears, so its shape waits for no allowance.</summary>
        public bool IsUrgent;

        public Moment Urgent() { return new Moment { Time = Time, Eye = Eye, Rig = Rig, IsUrgent = true }; }

        public bool Allows(double from) { return IsUrgent || Time >= from; }

        /// <summary>How far a surface within these bounds may be from where the engine has it.</summary>
        public float ToleranceM(Bounds within)
        {
            return Mathf.Max(NearestM, (float)Math.Sqrt(within.SqrDistance(Eye))) * ToleranceDeg * Mathf.Deg2Rad;
        }
    }
}
