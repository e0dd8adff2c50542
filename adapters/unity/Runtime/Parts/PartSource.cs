using System;
using System.Collections.Generic;
using UnityEngine;

namespace Gazecue
{
    /// <summary>Keeps the parts of one component that draws something as that is drawn now.</summary>
    abstract class PartSource
    {
        protected const float SeenAlpha = 0.02f, HidingAlpha = 0.5f;
        const double RetryS = 2; // a reading that fails may be a slow one

        /// <summary>Replace the list to add or drop parts; a Part itself may change in place.</summary>
        public List<Part> Parts = new List<Part>();

        /// <summary>As of this frame.</summary>
        public bool IsShown { get; private set; }

        /// <summary>Its parts move only when it clears IsPlaced, so they cost nothing in other frames.</summary>
        public bool IsFixed, IsPlaced;

        /// <summary>Its parts have no mesh worth sending before they are first shown.</summary>
        public virtual bool WaitsUntilShown { get { return false; } }

        /// <summary>What to say after the Object's id, until that has been reported.</summary>
        public string Warning;

        double retriesAt = double.NegativeInfinity;
        bool hasFailed;

        /// <summary>The component here that draws, or null.</summary>
        public static Component DrawerAt(Transform at)
        {
            Renderer renderer;
            Terrain terrain;
            if (at.TryGetComponent(out renderer)) return renderer;
            if (at.TryGetComponent(out terrain)) return terrain;
#if GAZECUE_UI
            UnityEngine.UI.Graphic graphic;
            if (at.TryGetComponent(out graphic)) return graphic;
#endif
            return null;
        }

        public static PartSource[] Of(Component drawer)
        {
            if (drawer is MeshRenderer) return new PartSource[] { new MeshSource((Renderer)drawer) };
            if (drawer is SkinnedMeshRenderer) return new PartSource[] { new SkinSource((SkinnedMeshRenderer)drawer) };
            if (drawer is SpriteRenderer) return new PartSource[] { new SpriteSource((SpriteRenderer)drawer) };
            if (drawer is Terrain) return new PartSource[] { new TerrainSource((Terrain)drawer), new TreeSource((Terrain)drawer) };
            if (drawer is LineRenderer || drawer is TrailRenderer) return new PartSource[] { new LineSource((Renderer)drawer) };
            if (ParticleSource.Takes(drawer)) return new PartSource[] { new ParticleSource((Renderer)drawer) };
#if GAZECUE_UI
            if (drawer is UnityEngine.UI.Graphic) return new PartSource[] { new UiSource((UnityEngine.UI.Graphic)drawer) };
#endif
            return new PartSource[0];
        }

        /// <summary>Each frame. What has just appeared is looked over at once.</summary>
        public void Follow(Moment now)
        {
            if (IsShown == IsDrawn(now)) return;
            IsPlaced = false;
            if (IsShown = !IsShown) LookOver(now.Urgent());
        }

        /// <summary>Some times a second. If it fails, its parts stay as they were and all else goes on.</summary>
        public void LookOver(Moment now)
        {
            try { if (now.Time >= retriesAt) Notice(now); }
            catch (Exception error)
            {
                retriesAt = now.Time + RetryS;
                Fail(error);
            }
        }

        public void Fail(Exception error)
        {
            if (!hasFailed) Warning = "has a part that could not be read: " + error;
            hasFailed = true;
        }

        /// <summary>Gives up what outlives it.</summary>
        public virtual void Release() { }

        /// <summary>Catches up with whatever the app has changed.</summary>
        protected abstract void Notice(Moment now);

        protected abstract bool IsDrawn(Moment now);
    }
}
