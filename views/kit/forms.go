package kit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kwhere/internal/text/human"
	"kwhere/ui"
)

// Hinted is an empty field or, with options, one that starts on the first.
func Hinted(label, hint string, options ...string) *ui.Field {
	field := ui.NewField(label, "", options...)
	field.Hint = hint
	if len(options) > 0 {
		field.Set(options[0])
	}
	return field
}

// Prefilled is [Hinted] with a value to start from.
func Prefilled(label, value, hint string, options ...string) *ui.Field {
	field := Hinted(label, hint, options...)
	field.Set(value)
	return field
}

// Typed is a field's text without the spaces around it.
func Typed(field *ui.Field) string { return strings.TrimSpace(field.Value()) }

// WholeNumber reads 1000, 1,000 or 1_000.
func WholeNumber[N int | int16 | int32](field *ui.Field, minimum N) (N, error) {
	n, err := strconv.ParseInt(strings.NewReplacer(",", "", "_", "").Replace(Typed(field)), 10, 64)
	switch {
	case err != nil || n < int64(minimum) || !groupedByThousands(Typed(field)):
		return 0, fmt.Errorf("%s must be a whole number, %d or more", field.Label, minimum)
	case int64(N(n)) != n:
		return 0, fmt.Errorf("%s: %s is too large", field.Label, human.Count(n))
	}
	return N(n), nil
}

// groupedByThousands keeps a list such as 1,2 from being read as 12.
func groupedByThousands(number string) bool {
	groups := strings.Split(strings.ReplaceAll(number, "_", ","), ",")
	return !slices.ContainsFunc(groups[1:], func(group string) bool { return len(group) != 3 })
}

// NumbersIn reads broker ids or partition numbers, with commas or spaces between them.
func NumbersIn(field *ui.Field) (numbers []int32, err error) {
	for word := range strings.FieldsFuncSeq(field.Value(), func(r rune) bool { return r == ',' || r == ' ' }) {
		number, err := strconv.ParseUint(word, 10, 31)
		if err != nil {
			return nil, fmt.Errorf("%s: %q is not a whole number, 0 or more", field.Label, word)
		}
		numbers = append(numbers, int32(number))
	}
	return numbers, nil
}

// PartitionsField asks for partition numbers, which [NumbersIn] reads. Empty stands for all.
func PartitionsField() *ui.Field {
	field := Hinted("partitions", "Numbers such as 0,2. Leave it empty for all.")
	field.Placeholder = "all"
	return field
}
