package themes

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"kwhere/internal/text/lazyregexp"
)

// parseStyle reads words such as "bold #ffffff on red".
func parseStyle(text string) (lipgloss.Style, error) {
	style, background := lipgloss.NewStyle(), false
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		switch word {
		case "none":
		case "bold":
			style = style.Bold(true)
		case "faint":
			style = style.Faint(true)
		case "italic":
			style = style.Italic(true)
		case "underline":
			style = style.Underline(true)
		case "reverse":
			style = style.Reverse(true)
		case "on":
			background = true
		default:
			color, err := parseColor(word)
			if err != nil {
				return style, fmt.Errorf("%w; other words are bold, faint, italic, underline, reverse, on and none", err)
			}
			if background {
				style = style.Background(color)
			} else {
				style = style.Foreground(color)
			}
		}
	}
	return style, nil
}

var (
	colorNames = []string{"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"}
	isHexColor = lazyregexp.New(`^#([[:xdigit:]]{3}){1,2}\b`).MatchString
)

// CheckColor accepts a name such as red, a number from 0 to 255, or #rrggbb.
func CheckColor(word string) error {
	_, err := parseColor(word)
	return err
}

func parseColor(word string) (lipgloss.Color, error) {
	if i := slices.Index(colorNames, strings.ToLower(word)); i >= 0 {
		return lipgloss.Color(strconv.Itoa(i)), nil
	}
	if _, err := strconv.ParseUint(word, 10, 8); err == nil || isHexColor(word) {
		return lipgloss.Color(word), nil
	}
	return "", fmt.Errorf("%q is not a colour: use #rrggbb, 0 to 255, or %s", word, strings.Join(colorNames, ", "))
}
