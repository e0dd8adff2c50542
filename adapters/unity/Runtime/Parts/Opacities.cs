using System.Collections.Generic;
using UnityEngine;

namespace Gazecue
{
    /// <summary>The opacity of each of a renderer's materials.</summary>
    sealed class Opacities
    {
        static readonly List<Material> drawnWith = new List<Material>();

        readonly Renderer renderer;
        readonly bool isText;
        Material[] materials = new Material[0];
        KnownMaterial[] known = new KnownMaterial[0];

        public Opacities(Renderer renderer)
        {
            this.renderer = renderer;
#if GAZECUE_UI
            UnityEngine.UI.Graphic text;
            isText = renderer.TryGetComponent(out text); // TextMeshPro's is transparent only between the letters
#else
            isText = false;
#endif
        }

        public Opacity[] Each { get; private set; } = new Opacity[0];

        /// <returns>Whether any has changed.</returns>
        public bool Notice(Moment now)
        {
            renderer.GetSharedMaterials(drawnWith);
            bool hasChanged = drawnWith.Count != Each.Length;
            if (hasChanged)
            {
                materials = new Material[drawnWith.Count];
                known = new KnownMaterial[drawnWith.Count];
                Each = new Opacity[drawnWith.Count];
            }
            for (int index = 0; index < materials.Length; index++)
            {
                Material material = drawnWith[index];
                bool isPlain = isText || material == null;
                if (!isPlain && !ReferenceEquals(material, materials[index])) known[index] = KnownMaterial.Of(materials[index] = material);
                Opacity opacity = isPlain ? Opacity.Solid : known[index].OpacityOf(material, now);
                if (opacity == Each[index]) continue;
                hasChanged |= opacity.Key != Each[index]?.Key;
                Each[index] = opacity;
            }
            return hasChanged;
        }
    }
}
