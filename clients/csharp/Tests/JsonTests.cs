using System;
using System.Globalization;
using System.Linq;
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    internal static class JsonTests
    {
        public static void ItIsWrittenCompactlyWithSortedKeys()
        {
            CultureInfo.CurrentCulture = new CultureInfo("") { NumberFormat = { NumberDecimalSeparator = ",", NegativeSign = "~" } };
            Value value = new JsonMap { ["b"] = new JsonList { -1.5, true, Value.None, new JsonMap() }, ["a"] = "\"\\\n\u0001é<😀/", ["B"] = new JsonList() };
            Assert.Equal("{\"B\":[],\"a\":\"\\\"\\\\\\n\\u0001é<😀/\",\"b\":[-1.5,true,null,{}]}", value.Json);
            Assert.Equal(value, Value.FromJson(" {\"b\" : [-15E-1, true,null,{ }],\r\n\t\"B\":[ ], \"a\":\"\\\"\\\\\\n\\u0001\\u00E9<\\ud83d\\ude00\\/\"} "));
            Assert.True(value != new JsonMap() && value != value.Json, "other values differ");
        }

        public static void NumbersAreWrittenAsECMAScriptDoes()
        {
            double[] numbers = { -0.0, 7, 0.1, 1 / 3.0, 0.1 + 0.2, 1e-6, -1.5e-7, 1e15, 9007199254740992, 1e20, 1e21, 1.25e22, double.Epsilon, double.MaxValue };
            Assert.Items("0 7 0.1 0.3333333333333333 0.30000000000000004 0.000001 -1.5e-7 1000000000000000 9007199254740992 100000000000000000000 1e+21 "
                + "1.25e+22 5e-324 1.7976931348623157e+308", numbers.Select(JsonWriter.Number));
        }

        public static void RandomValuesComeBackAsTheyWent()
        {
            var random = new Random(1);
            string Text() => new(Enumerable.Range(0, random.Next(5)).Select(_ => "a\"\\[]{},:\n\0é"[random.Next(12)]).ToArray());
            Value Make(int depth)
            {
                int kind = random.Next(depth < 4 ? 6 : 4);
                if (kind < 4) return new Value[] { Value.None, random.Next(2) == 0, (random.NextDouble() - 0.5) * Math.Pow(10, random.Next(-30, 30)), Text() }[kind];
                var parts = new JsonList(Enumerable.Range(0, random.Next(4)).Select(_ => Make(depth + 1)));
                var fields = new JsonMap();
                foreach (var part in parts) fields[Text()] = part;
                Value list = parts, map = fields;
                Assert.True(list.Items.SequenceEqual(parts), $"the items of {list}");
                Assert.True(map.Fields.Count == fields.Count && fields.All(field => map[field.Key] == field.Value), $"the fields of {map}");
                Assert.Equal(map, Value.FromJson(map.Json));
                return kind == 4 ? list : map;
            }
            for (int i = 0; i < 2000; i++) Make(0);
        }

        public static void WhatIsNotJsonIsRefusedWithTheCause()
        {
            Assert.Contains("\"hp\" is NaN", Assert.Throws<ArgumentException>(() => Done(new JsonMap { ["hp"] = double.NaN })).Message);
            Assert.Contains("item 1 is bytes", Assert.Throws<ArgumentException>(() => Done(new JsonList { 1, new byte[1] })).Message);
            string[] malformed = { "", "{", "[", "[1,]", "[,1]", "[1 2]", "{\"a\":1,}", "{\"a\"}", "{a:1}", "[]]", "01", "1.", "-", "1e", "+1", "tru", "NaN", "\"a", "\"\\", "\"\\x\"", "\"\\u12\"", "\"\n\"", "[]\0" };
            foreach (string text in malformed) Assert.Contains("at offset", Assert.Throws<FormatException>(() => Value.FromJson(text)).Message);
            Assert.Contains("128 levels", Assert.Throws<FormatException>(() => Value.FromJson(new string('[', 1_000_000))).Message);
            foreach (string text in new[] { "1e999", "9007199254740993" }) Assert.Contains("cannot hold", Assert.Throws<FormatException>(() => Value.FromJson(text)).Message);
        }

        public static void AValueIsACopy()
        {
            var list = new JsonList { 1 };
            Value before = list;
            list.Add(list);
            Assert.Items("[1] [1,[1]]", new[] { before, list });
        }

        public static void AnyJsonOfAnotherClientCanBeRead()
        {
            var odd = Value.OfJson($" {{ \"a\": 1, \"a\": [ 1e999, 9007199254740993 ], \"deep\": {new string('[', 10_000)}{new string(']', 10_000)} }}");
            Assert.Equal((ValueKind.Map, ValueKind.List), (odd.Kind, odd["deep"][0][0].Kind));
            Assert.Items("1e999 9007199254740993", odd["a"].Items.Select(item => item.Text));
            Assert.Items("none none none none none", new[] { odd["b"]["c"], odd[0], odd["a"]["x"], odd["a"][2], odd["a"][-1] });
        }

        public static void VariablesHoldMapsAndLists(Route route)
        {
            using var world = route.World();
            world.Run(Set("bag", new JsonMap { ["tools"] = new JsonList { "pick" }, ["ore"] = 1 }));
            Assert.Equal("pick", world.Run(Get("bag")).Value["tools"][0].Text);
            world.Run(Check(Var("bag").EqualTo(new JsonMap { ["ore"] = 1.0, ["tools"] = new JsonList { "pick" } })));
            var deep = Enumerable.Range(0, 65).Aggregate(Value.None, (inner, _) => new JsonList { inner });
            Assert.Contains("max-json-depth", Assert.Fails(Reason.Limit, () => world.Run(Done(deep))).Message);
        }
    }
}
