package ui

// Swatch is one cell in a colour that the user chose, or a blank one for none.
func Swatch(color string) Text {
	if color == "" {
		return Space(1)
	}
	return Text{{text: "●", width: 1, color: color}}
}
