package main

import (
	"fmt"
	"html"
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
)

// A cell is as wide as a character of the common monospace fonts, 0.6 of their size.
const (
	cellWidth  = 9
	cellHeight = 20
	fontSize   = 14.95
	baseline   = 15
)

// painter draws rows of cells, and collects their styles as CSS classes.
type painter struct {
	palette
	styles []string
}

func (p *painter) class(style string) string {
	i := slices.Index(p.styles, style)
	if i < 0 {
		i, p.styles = len(p.styles), append(p.styles, style)
	}
	return fmt.Sprint("c", i)
}

// row draws cells with their top at zero.
func (p *painter) row(cells []uv.Cell) string {
	cells = slices.Clone(cells)
	for x := 1; x < len(cells); x++ {
		if cells[x-1].Width == 2 {
			cells[x] = uv.Cell{Content: " ", Style: cells[x-1].Style}
		}
	}
	var svg strings.Builder
	p.fill(&svg, cells, block{0, 0, 8, 8, 1}, func(style uv.Style) string {
		if _, paper := p.colours(style); hex(paper) != hex(p.background) {
			return hex(paper)
		}
		return ""
	})
	p.fill(&svg, cells, block{0, 6.8, 8, 7.2, 1}, func(style uv.Style) string {
		if ink, _ := p.colours(style); style.Underline != uv.UnderlineNone {
			return hex(ink)
		}
		return ""
	})
	for x := 0; x < len(cells); {
		x += p.run(&svg, cells[x:], x)
	}
	return svg.String()
}

// fill paints a band across each stretch of cells to which colourOf gives one colour.
func (p *painter) fill(svg *strings.Builder, cells []uv.Cell, band block, colourOf func(uv.Style) string) {
	for x := 0; x < len(cells); {
		colour := colourOf(cells[x].Style)
		n := leading(cells[x:], func(c uv.Cell) bool { return colourOf(c.Style) == colour })
		if colour != "" {
			p.path(svg, solid(colour), band.path(x, n))
		}
		x += n
	}
}

func solid(colour string) string { return "fill:" + colour + ";shape-rendering:crispEdges" }

func (p *painter) path(svg *strings.Builder, style, outline string) {
	fmt.Fprintf(svg, `<path class="%s" d="%s"/>`, p.class(style), outline)
}

// run draws as many of the cells, which start at column x, as one element can, and returns how many.
func (p *painter) run(svg *strings.Builder, cells []uv.Cell, x int) int {
	first := cells[0]
	if isBlank(first) {
		return 1
	}
	ink, paper := p.colours(first.Style)
	n, repeats := 1, leading(cells, func(c uv.Cell) bool { return c.Equal(&first) })
	if b, ok := blockOf(first.Content); ok {
		if b.right-b.left == 8 {
			n = repeats
		}
		p.path(svg, solid(hex(mix(ink, paper, b.ink))), b.path(x, n))
		return n
	}
	if arms, ok := arms[first.Content]; ok {
		if arms == "lr" {
			n = repeats
		}
		p.path(svg, "fill:none;stroke:"+hex(ink), linePath(arms, x, n))
		return n
	}

	style := "fill:" + hex(ink)
	if first.Style.Attrs&uv.AttrBold != 0 {
		style += ";font-weight:700"
	}
	if first.Style.Attrs&uv.AttrItalic != 0 {
		style += ";font-style:italic"
	}
	// Beyond ASCII a character may come from another font, of another width, so it is centred by itself.
	if len(first.Content) > 1 {
		middle := (float64(x) + float64(first.Width)/2) * cellWidth
		fmt.Fprintf(svg, `<text class="%s" x="%g" y="%d">%s</text>`,
			p.class(style+";text-anchor:middle"), middle, baseline, html.EscapeString(first.Content))
		return 1
	}
	// SVG would fold two spaces into one, so they end a run.
	n = leading(cells, func(c uv.Cell) bool { return len(c.Content) == 1 && c.Style.Equal(&first.Style) })
	words, _, _ := strings.Cut(bytePerCell(cells[:n]), "  ")
	words = strings.TrimSuffix(words, " ")
	fmt.Fprintf(svg, `<text class="%s" x="%d" y="%d" textLength="%d">%s</text>`,
		p.class(style), x*cellWidth, baseline, len(words)*cellWidth, html.EscapeString(words))
	return len(words)
}

func isBlank(cell uv.Cell) bool { return cell.Content == "" || cell.Content == " " }

// leading counts the cells before the first that does not fit.
func leading(cells []uv.Cell, fits func(uv.Cell) bool) int {
	if n := slices.IndexFunc(cells, func(c uv.Cell) bool { return !fits(c) }); n >= 0 {
		return n
	}
	return len(cells)
}
