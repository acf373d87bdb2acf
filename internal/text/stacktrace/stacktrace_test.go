package stacktrace

import "testing"

func TestRootCause(t *testing.T) {
	const outer = "org.springframework.kafka.listener.ListenerExecutionFailedException: Listener failed\n\tat a.B.run(B.java:1)\n"
	for _, c := range []struct{ trace, want, frame string }{
		{outer, "ListenerExecutionFailedException: Listener failed", "a.B.run(B.java:1)"},
		{outer + "Caused by: a.Mid: x\n\tat a.M.m(M.java:2)\nCaused by: java.lang.NullPointerException: zip is null\n" +
			"\tat shop.Ship.zip(Ship.java:42)\n\t... 12 more\n", "NullPointerException: zip is null", "shop.Ship.zip(Ship.java:42)"},
		{outer + "\tSuppressed: a.Close: no\n\t\tat a.C.c(C.java:3)\n\tCaused by: a.Other\n\t\tat a.O.o(O.java:4)",
			"ListenerExecutionFailedException: Listener failed", "a.B.run(B.java:1)"},
		{outer + "Caused by: java.io.EOFException\n\t... 3 more\n\tSuppressed: a.Close\n\t\tat a.C.c(C.java:3)", "EOFException", ""},
		{"Exception in thread \"main\" a.Bad: two\r\nlines\r\n\tat java.base/a.B.c(Native Method)\r\n", "Bad: two",
			"java.base/a.B.c(Native Method)"},
		{"System.Exception: outer\n ---> System.FormatException: bad zip\n   at Shop.Parse(String s) in P.cs:line 3\n   at Shop.Run()",
			"FormatException: bad zip", "Shop.Parse(String s) in P.cs:line 3"},
		{"Error: outer\n    at run (/a.js:1:2) {\n  [cause]: TypeError: no zip\n      at /b.js:3:4\n}", "TypeError: no zip", "/b.js:3:4"},
		{"Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n    x['zip']\nKeyError: 'zip'\n\nDuring handling:\n\n" +
			"Traceback (most recent call last):\n  File \"b.py\", line 2\nValueError: no", "KeyError: 'zip'", `"a.py", line 1, in f`},
		{"panic: no zip\n\ngoroutine 1 [running]:\nmain.ship()\n\t/a/main.go:5 +0x1d\n", "panic: no zip", "main.ship()"},
	} {
		cause, ok := RootCause(c.trace)
		if !ok || cause.String() != c.want || cause.Frame != c.frame {
			t.Errorf("%q gives %+v, %v; want %s at %s", c.trace, cause, ok, c.want, c.frame)
		}
	}
	for _, text := range []string{"", "a.Bad: one line", "We meet\n  at noon (or later)\n", "Caused by: rain\nand wind", "\n\n"} {
		if cause, ok := RootCause(text); ok {
			t.Errorf("%q is taken for a trace: %+v", text, cause)
		}
	}
}
