using System;
using UnityEngine;
using UnityEngine.Rendering;

namespace Gazecue
{
    /// <summary>The texture whose alpha says where a material draws, and how that lies on a mesh.</summary>
    struct CutOut
    {
        const float UsualCutoff = 1f / 3; // SpeedTree 8's, which has no property for it

        // Those of URP and HDRP come first, since their shaders keep the built-in names too, unused.
        static readonly string[] TextureNames = { "_BaseMap", "_BaseColorMap", "_UnlitColorMap", "_MainTex" };
        static readonly string[] ColourNames = { "_BaseColor", "_UnlitColor", "_Color" };
        static readonly string[] CutoffNames = { "_AlphaCutoff", "_AlphaClipThreshold", "_Cutoff" };

        // The leaves of SpeedTree 7 and the Tree Editor are in the opaque queue.
        static readonly string[] Keywords = { "_ALPHATEST_ON", "GEOM_TYPE_LEAF", "GEOM_TYPE_FROND" };
        static readonly string[] RenderTypes = { "TransparentCutout", "TreeTransparentCutout", "TreeLeaf" };

        /// <summary>Null if there is none.</summary>
        public Texture Texture;
        public Vector2 Scale, Offset;

        /// <summary>The least alpha of the texture that is drawn, given the colour's.</summary>
        public float Cutoff;

        /// <summary>Whether it cuts by its main texture's alpha, at a mesh's first texture coordinates.</summary>
        public static bool IsUsedBy(Material material)
        {
            if (material.IsKeywordEnabled("_SMOOTHNESS_TEXTURE_ALBEDO_CHANNEL_A") || (material.HasProperty("_UVBase") && material.GetFloat("_UVBase") != 0)) return false;
            return material.renderQueue == (int)RenderQueue.AlphaTest || Array.Exists(Keywords, keyword => material.IsKeywordEnabled(keyword))
                || Array.IndexOf(RenderTypes, material.GetTag("RenderType", false)) >= 0;
        }

        public static CutOut Of(Material material)
        {
            string texture = FirstOf(TextureNames, material), colour = FirstOf(ColourNames, material), cutoff = FirstOf(CutoffNames, material);
            if (texture == null) return new CutOut();
            return new CutOut
            {
                Texture = material.GetTexture(texture),
                Scale = material.GetTextureScale(texture),
                Offset = material.GetTextureOffset(texture),
                Cutoff = (cutoff != null ? material.GetFloat(cutoff) : UsualCutoff) / Mathf.Max(colour != null ? material.GetColor(colour).a : 1, 1e-6f),
            };
        }

        public bool SameAs(CutOut other) { return Texture == other.Texture && Cutoff == other.Cutoff && Scale == other.Scale && Offset == other.Offset; }

        static string FirstOf(string[] names, Material material)
        {
            foreach (string name in names)
                if (material.HasProperty(name)) return name;
            return null;
        }
    }
}
