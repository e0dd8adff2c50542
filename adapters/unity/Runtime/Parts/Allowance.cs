using System;
using UnityEngine;

namespace Gazecue
{
    /// <summary>A rate of work that many share. Each does its work at once, and then waits for its next turn.</summary>
    sealed class Allowance
    {
        const double LongestShareS = 2; // the rest of a large cost delays only the one that had it

        /// <summary>Bytes of changed meshes.</summary>
        public static readonly Allowance Sending = new Allowance(64000, 15);

        /// <summary>Vertices that are read because they have moved, and those that are only checked.</summary>
        public static readonly Allowance Reading = new Allowance(400000, 1), Checking = new Allowance(100000, 0);

        /// <summary>Cut-out materials that are checked.</summary>
        public static readonly Allowance Materials = new Allowance(50, 0);

        readonly double perS, savesS;
        double spentUntil = double.NegativeInfinity;

        Allowance(double perS, double savesS)
        {
            this.perS = perS;
            this.savesS = savesS;
        }

        /// <returns>When the caller may spend again.</returns>
        public double Spend(long amount, double now)
        {
            double from = Math.Max(spentUntil, now - savesS), costS = amount / perS;
            spentUntil = from + Math.Min(costS, LongestShareS);
            return from + costS;
        }

        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.SubsystemRegistration)]
        static void StartAfresh() { Sending.spentUntil = Reading.spentUntil = Checking.spentUntil = Materials.spentUntil = double.NegativeInfinity; }
    }
}
