using System;
using System.IO;
using System.Security.Cryptography;
using System.Text;

namespace Frametide.Testing
{
    /// <summary>A temporary folder with a test server's data, its admin's token, and the key that signs its players' tokens.</summary>
    internal sealed class TestSecrets : IDisposable
    {
        private static readonly TimeSpan TokenLifetime = TimeSpan.FromDays(1);

        private readonly string _folder = Directory.CreateDirectory(Path.Combine(Path.GetTempPath(), "frametide-" + Guid.NewGuid())).FullName;
        private readonly string _key = NewSecret();

        public TestSecrets() => Flags = new[]
        {
            "--jwt-key-file=" + Write("key", _key),
            "--admin-token-file=" + Write("admin", AdminToken),
            "--data=" + Path.Combine(_folder, "data"),
        };

        public string AdminToken { get; } = NewSecret();

        public string[] Flags { get; }

        /// <summary>Returns a JSON Web Token, signed with HS256.</summary>
        public string Sign(string player)
        {
            Value header = new JsonMap { ["alg"] = "HS256", ["typ"] = "JWT" };
            Value claims = new JsonMap { ["sub"] = player, ["exp"] = (double)(DateTimeOffset.UtcNow + TokenLifetime).ToUnixTimeSeconds() };
            string signed = $"{Base64Url(Encoding.UTF8.GetBytes(header.Json))}.{Base64Url(Encoding.UTF8.GetBytes(claims.Json))}";
            using var hmac = new HMACSHA256(Encoding.UTF8.GetBytes(_key));
            return $"{signed}.{Base64Url(hmac.ComputeHash(Encoding.UTF8.GetBytes(signed)))}";
        }

        public void Dispose() => Directory.Delete(_folder, recursive: true);

        private static string NewSecret()
        {
            var bytes = new byte[32];
            using var random = RandomNumberGenerator.Create();
            random.GetBytes(bytes);
            return Base64Url(bytes);
        }

        private static string Base64Url(byte[] bytes) => Convert.ToBase64String(bytes).TrimEnd('=').Replace('+', '-').Replace('/', '_');

        private string Write(string name, string text)
        {
            string path = Path.Combine(_folder, name);
            File.WriteAllText(path, text);
            return path;
        }
    }
}
