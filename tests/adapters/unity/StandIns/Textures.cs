// UnityEngine's textures, as their alpha. Only a blit and a read-back give that to a script.
using System;

namespace UnityEngine
{
    public enum TextureWrapMode { Repeat, Clamp, Mirror, MirrorOnce }
    public enum TextureFormat { RGBA32 }
    public enum RenderTextureFormat { ARGB32 }
    public struct Color32 { public byte a; }

    public class Texture : Object
    {
        /// <summary>Row after row, from the bottom left, which is at (0, 0).</summary>
        public byte[] Alpha;
        public Readback Readback;
        public int width, height;
        public TextureWrapMode wrapModeU, wrapModeV;
    }

    public class Texture2D : Texture
    {
        public bool isReadable = true;
        public Texture2D(int width, int height, TextureFormat format, bool mipChain) { Alpha = new byte[(this.width = width) * (this.height = height)]; }

        public void ReadPixels(Rect source, int destX, int destY)
        {
            if (source.size != new Vector2(RenderTexture.active.width, RenderTexture.active.height)) throw new NotSupportedException();
            RenderTexture.active.Alpha.CopyTo(Alpha, 0);
        }

        public Color32[] GetPixels32()
        {
            if (!isReadable) throw new ArgumentException("not readable");
            return Array.ConvertAll(Alpha, alpha => new Color32 { a = alpha });
        }
    }

    public class RenderTexture : Texture
    {
        public static RenderTexture active;
        public static int Temporaries;
        public static void ReleaseTemporary(RenderTexture temporary) { Temporaries--; }

        public static RenderTexture GetTemporary(int width, int height, int depthBuffer, RenderTextureFormat format)
        {
            Temporaries++;
            return new RenderTexture { width = width, height = height, Alpha = new byte[width * height] };
        }
    }

    public static partial class Graphics
    {
        public static int Blits;

        /// <summary>It takes the nearest texel, and as in Unity leaves its target active.</summary>
        public static void Blit(Texture source, RenderTexture dest)
        {
            Blits++;
            RenderTexture.active = dest;
            if (source.Readback == Readback.Throws) throw new InvalidOperationException("refused");
            for (int at = 0; at < dest.Alpha.Length && source.Readback == Readback.Works; at++)
                dest.Alpha[at] = source.Alpha[at / dest.width * source.height / dest.height * source.width + at % dest.width * source.width / dest.width];
        }
    }
}
