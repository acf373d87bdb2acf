package serde

import (
	"encoding/hex"
	"strings"
	"testing"
)

func TestTypesEncodeAsJavaDoes(t *testing.T) {
	const id = "123e4567-e89b-12d3-a456-426614174000"
	for _, c := range []struct {
		typ             Type
		text, hex, back string
	}{
		{String, " é", "20c3a9", " é"},
		{String, "", "", ""},
		{Hex, "", "", ""},
		{Hex, "0x0F da:01", "0fda01", "0fda01"},
		{Short, "-2", "fffe", "-2"},
		{Int, " 42 ", "0000002a", "42"},
		{Int, "-2147483648", "80000000", "-2147483648"},
		{Long, "9007199254740993", "0020000000000001", "9007199254740993"},
		{Float, "1.1", "3f8ccccd", "1.1"},
		{Float, "NaN", "7fc00000", "NaN"},
		{Double, "-0", "8000000000000000", "-0"},
		{Double, "NaN", "7ff8000000000000", "NaN"},
		{Double, "-Infinity", "fff0000000000000", "-Infinity"},
		{UUID, strings.ToUpper(id), hex.EncodeToString([]byte(id)), id},
	} {
		got, err := c.typ.Encode(c.text)
		if err != nil || got == nil || hex.EncodeToString(got) != c.hex {
			t.Errorf("%s %q = %x, %v; want %s", c.typ, c.text, got, err, c.hex)
		}
		if back, ok := c.typ.Text(got); !ok || back != c.back {
			t.Errorf("%s %x reads as %q, %v; want %q", c.typ, got, back, ok, c.back)
		}
	}
}

func TestTypesNameWhatIsWrong(t *testing.T) {
	for _, c := range []struct {
		typ        Type
		text, want string
	}{
		{Int, "2147483648", "-2147483648 to 2147483647"},
		{Long, "1.5", "not a whole number"},
		{Int, "", "not a whole number"},
		{Float, "1e39", "out of range"},
		{Double, "x", "not a number"},
		{Hex, "abc", "odd number"},
		{Hex, "0g", `'g'`},
		{UUID, "123e4567e-89b-12d3-a456-426614174000", "not a UUID"},
	} {
		_, err := c.typ.Encode(c.text)
		wantError(t, err, c.want)
	}
}

func TestTextRefusesWhatWouldChange(t *testing.T) {
	for typ, data := range map[Type]string{String: "\xff", Int: "abc", UUID: "0123456789abcdef", Float: "\x7f\xc0\x00\x01"} {
		if text, ok := typ.Text([]byte(data)); ok {
			t.Errorf("%s %x reads as %q", typ, data, text)
		}
	}
}

func TestTypeOfSerializer(t *testing.T) {
	if got, err := TypeOfSerializer("org.apache.kafka.common.serialization.LongSerializer"); got != Long {
		t.Errorf("got %q, %v", got, err)
	}
	_, err := TypeOfSerializer("com.example.LongSerializer")
	wantError(t, err, "--key-format")
	_, err = TypeOfSerializer("io.confluent.kafka.serializers.KafkaAvroSerializer")
	wantError(t, err, "subject:NAME")
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %v, want one with %q", err, part)
		}
	}
}
