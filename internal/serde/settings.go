package serde

import (
	"cmp"
	"strings"
)

// WithSettings returns a decoder whose detection follows the serializers and deserializers in a
// client's settings. They are hints, not formats, since one file serves many topics:
// a number of the right size is read as that type, and anything else is detected as usual.
func (d *Decoder) WithSettings(settings map[string]string) *Decoder {
	other := *d
	other.key.hint, other.value.hint = hintIn(settings, keyRole), hintIn(settings, valueRole)
	return &other
}

func hintIn(settings map[string]string, of role) Type {
	class := cmp.Or(settings[string(of)+".deserializer"], settings[string(of)+".serializer"])
	t, _ := TypeOfSerializer(strings.Replace(class, "Deserializer", "Serializer", 1)) // another class is no hint
	return t
}

// KeySerializer returns the class that writes keys by a client's settings. In a consumer's,
// that is the counterpart of a deserializer of numbers or UUIDs.
func KeySerializer(settings map[string]string) string {
	if hint := hintIn(settings, keyRole); settings["key.serializer"] == "" && (hint.size() > 0 || hint == UUID) {
		return strings.Replace(settings["key.deserializer"], "Deserializer", "Serializer", 1)
	}
	return settings["key.serializer"]
}

// fitsHint reports that data has the size of the number that the settings name.
func (s *side) fitsHint(data []byte) bool { return len(data) > 0 && len(data) == s.hint.size() }

// HintedKey returns the bytes that the key serializer of the settings makes of text,
// or nil if there is none, it does not take the text, or a format overrides it.
func (d *Decoder) HintedKey(text []byte) []byte {
	if d.key.hint == "" || !d.key.isAuto() {
		return nil
	}
	key, err := d.key.hint.Encode(string(text))
	if err != nil {
		return nil
	}
	return key
}
