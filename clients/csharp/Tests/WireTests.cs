using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text;
using Frametide.Wire;

namespace Frametide.Tests
{
    internal static class WireTests
    {
        public static void MessagesDecodeAndEncodeAsInGo()
        {
            var seen = new HashSet<string>();
            foreach (string[] vector in Servers.Fixtures("vectors").Select(line => line.Split(' ')))
            {
                var empty = (IMessage)Activator.CreateInstance(typeof(IMessage).Assembly.GetType("Frametide.Wire." + vector[0], true)!)!;
                var message = ProtoReader.Decode(Convert.FromBase64String(vector[1]), empty);
                Assert.Equal(vector[2], Describe(message));
                Assert.Equal(vector[1], Convert.ToBase64String(ProtoWriter.Encode(message).ToArray()));
                if (message is TaskSpec task) seen.Add(task.KindCase.ToString());
            }
            Assert.Items("", Enum.GetNames(typeof(TaskSpec.KindOneof)).Except(seen).Where(kind => kind != "None"));
        }

        public static void AReportHasWhatIsUsed()
        {
            var ann = new Wire.OwnerReport { HeldBytes = 4, WorkerTime = new Duration { Seconds = 5 }, WaitingFor = "paused" };
            var report = new Report(new Wire.Report { HeldBytes = 1L << 40, WorkerTime = new Duration { Seconds = 2 }, CacheBytes = 3, Owners = new[] { ann } });
            Assert.Equal((1L << 40, TimeSpan.FromSeconds(2), 3L), (report.HeldBytes, report.WorkerTime, report.CacheBytes));
            var owner = report.Owners[0];
            Assert.Equal((4L, TimeSpan.FromSeconds(5), "paused"), (owner.HeldBytes, owner.WorkerTime, owner.WaitingFor));
        }

        public static void UnknownFieldsAreSkippedAndListsNeedNotBePacked()
        {
            byte[] bytes = { 0x08, 5, 0x78, 0x80, 1, 0x79, 1, 2, 3, 4, 5, 6, 7, 8, 0x7A, 1, 9, 0x7D, 1, 2, 3, 4, 0x0A, 2, 6, 7, 0x08, 8 };
            Assert.Items("5 6 7 8", ProtoReader.Decode(bytes, new Cubes()).Palette);
        }

        public static void DamagedMessagesThrowNothingButInvalidData()
        {
            var random = new Random(1);
            int refused = 0;
            foreach (string line in Servers.Fixtures("vectors").Where(line => line.StartsWith("SessionResponse ", StringComparison.Ordinal)))
            {
                byte[] bytes = Convert.FromBase64String(line.Split(' ')[1]);
                for (int round = 0; round < 5 && bytes.Length > 0; round++)
                {
                    bytes[random.Next(bytes.Length)] = (byte)random.Next(256);
                    try
                    {
                        ProtoReader.Decode(bytes, new SessionResponse());
                    }
                    catch (InvalidDataException)
                    {
                        refused++;
                    }
                }
            }
            Assert.True(refused > 100, "many are refused");

            var deep = Enumerable.Range(0, 300).Aggregate(new Completion(), (inner, _) => new Completion { Results = new[] { inner } });
            Assert.Contains("deep", Assert.Throws<InvalidDataException>(() => ProtoReader.Decode(ProtoWriter.Encode(deep), new Completion())).Message);
        }

        // As describe in internal/fixtures does.
        private static string Describe(object value) => value switch
        {
            IMessage message => "{" + string.Join(";", Sorted(Fields(message))) + "}",
            string text => Convert.ToBase64String(Encoding.UTF8.GetBytes(text)),
            byte[] data => Convert.ToBase64String(data),
            IDictionary map => string.Join(",", Sorted(map.Keys.Cast<object>().Select(key => Describe(key) + ":" + Describe(map[key]!)))),
            IEnumerable list => string.Join(",", list.Cast<object>().Select(Describe)),
            bool flag => flag ? "true" : "false",
            double number => Describe(BitConverter.DoubleToInt64Bits(number)),
            Enum number => number.ToString("D"),
            _ => Convert.ToString(value, CultureInfo.InvariantCulture)!,
        };

        private static IEnumerable<string> Fields(IMessage message)
        {
            object blank = Activator.CreateInstance(message.GetType())!;
            return from property in message.GetType().GetProperties()
                   where !property.PropertyType.Name.EndsWith("Oneof", StringComparison.Ordinal)
                   let value = property.GetValue(message)
                   let unset = property.GetValue(blank)
                   where value != null && (unset == null || value is ICollection { Count: > 0 } || Describe(value) != Describe(unset))
                   // The generator adds a suffix to a field that has the name of its message.
                   let name = property.Name == property.DeclaringType!.Name + "Field" ? property.DeclaringType.Name : property.Name
                   select name.ToLowerInvariant() + "=" + Describe(value);
        }

        private static IEnumerable<string> Sorted(IEnumerable<string> texts) => texts.OrderBy(text => text, StringComparer.Ordinal);
    }
}
