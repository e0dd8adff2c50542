using System;
using System.Runtime.CompilerServices;
using UnityEngine;

namespace Gazecue
{
    /// <summary>A material's opacity, which a thousand bushes read once, and whether a script has changed it since.</summary>
    sealed class KnownMaterial
    {
        const double RereadS = 0.5;
        static ConditionalWeakTable<Material, KnownMaterial> all = new ConditionalWeakTable<Material, KnownMaterial>();

        int? queue;
        bool isGlass, isCut;
        CutOut cut;
        Opacity opacity; // null until it is read, and while it changes
        double noticedAt = double.NaN, readAt = double.NaN, readsFrom;

        public static KnownMaterial Of(Material material) { return all.GetValue(material, unknown => new KnownMaterial()); }

        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.SubsystemRegistration)]
        public static void ForgetAll() { all = new ConditionalWeakTable<Material, KnownMaterial>(); }

        /// <summary>Whether it is a cut-out, and not glass.</summary>
        public bool IsCut(Material material, double time)
        {
            if (time == noticedAt) return isCut;
            noticedAt = time;
            int drawnIn = material.renderQueue;
            if (drawnIn == queue) return isCut;
            queue = drawnIn;
            isGlass = Renderers.IsGlass(material);
            readAt = double.NaN;
            return isCut = !isGlass && CutOut.IsUsedBy(material);
        }

        /// <summary>One that scrolls or dissolves is solid until it rests, or each step would send its meshes again.</summary>
        public Opacity OpacityOf(Material material, Moment now)
        {
            if (!IsCut(material, now.Time)) return isGlass ? Opacity.Glass : Opacity.Solid;
            bool isPressing = now.IsUrgent || double.IsNaN(readAt);
            if (isPressing ? readAt != now.Time || opacity == null : now.Time >= readsFrom)
            {
                readAt = now.Time;
                readsFrom = Math.Max(now.Time + RereadS, isPressing ? 0 : Allowance.Materials.Spend(1, now.Time));
                CutOut before = cut;
                bool hasChanged = !before.SameAs(cut = CutOut.Of(material));
                if (hasChanged || opacity == null) opacity = hasChanged && !isPressing ? null : Opacity.Of(cut);
            }
            return opacity ?? Opacity.Solid;
        }
    }
}
