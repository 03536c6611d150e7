using System;
using System.Diagnostics;
using Frametide.Testing;

namespace Frametide.Tests
{
    /// <summary>The program cutproxy, in front of one port of a server. It delays, cuts and swallows connections.</summary>
    internal sealed class Proxy : IDisposable
    {
        private readonly Process _process;

        public Proxy(Route route, TestServer? server = null, string flags = "")
        {
            var target = new Uri(route.To(server ?? Servers.Shared));
            var start = new ProcessStartInfo(Servers.ProxyProgram.Value, $"-target {target.Authority} {flags}")
            {
                UseShellExecute = false,
                RedirectStandardInput = true,
                RedirectStandardOutput = true,
            };
            _process = Process.Start(start)!;
            Address = $"{target.Scheme}://{_process.StandardOutput.ReadLine()}";
        }

        public string Address { get; }

        /// <summary>Joins a world, by default a new real-time one, with a minute's grace unless the options have another.</summary>
        public Session Connect(SessionOptions? options = null)
        {
            options ??= new SessionOptions();
            if (options.Grace == default) options.Grace = TimeSpan.FromMinutes(1);
            if (options.World == null) options.Create ??= new WorldConfig();
            return Session.ConnectAsync(Address, options).GetAwaiter().GetResult();
        }

        /// <summary>Runs a command, and returns the proxy's counters.</summary>
        public Value Do(string command)
        {
            _process.StandardInput.WriteLine(command);
            _process.StandardInput.Flush();
            return Value.FromJson(_process.StandardOutput.ReadLine()!);
        }

        /// <summary>Cuts every connection, and lets no new one through until "accept".</summary>
        public void GoDown()
        {
            Do("refuse");
            Do("cut");
        }

        public void Dispose()
        {
            _process.StandardInput.Close();
            _process.WaitForExit();
            _process.Dispose();
        }
    }
}
