package count

import (
	"bytes"
	"math"
	"math/big"
	"strconv"
	"strings"

	"kwhere/internal/spill"
)

// maxDigits bounds a number's digits and its exponent, so that 1e999999999 cannot fill the memory.
const maxDigits = 1000

// decimal is an exact number: small plus large, times ten to the power of -scale. Most never need large, which is then nil.
type decimal struct {
	small int64
	large *big.Int // never changed in place
	scale int
}

// parseDecimal reads a number as JSON writes it. It also takes leading zeros.
func parseDecimal(text []byte) (d decimal, ok bool) {
	mantissa := text
	if e := bytes.IndexAny(text, "eE"); e >= 0 {
		exponent, err := strconv.Atoi(string(text[e+1:]))
		if err != nil || exponent < -maxDigits || exponent > maxDigits {
			return d, false
		}
		mantissa, d.scale = text[:e], -exponent
	}
	mantissa, negative := bytes.CutPrefix(mantissa, []byte("-"))
	whole, fraction, hasPoint := bytes.Cut(mantissa, []byte("."))
	if len(whole) == 0 || hasPoint && len(fraction) == 0 || len(mantissa) > maxDigits {
		return d, false
	}
	for i, digit := range mantissa {
		switch {
		case i == len(whole):
		case digit < '0' || digit > '9':
			return d, false
		default:
			d.small = d.small*10 + int64(digit-'0')
		}
	}
	d.scale += len(fraction)
	if len(whole)+len(fraction) > 18 {
		d.small, d.large = 0, new(big.Int)
		d.large.SetString(string(whole)+string(fraction), 10)
	}
	if negative {
		d.small = -d.small
		if d.large != nil {
			d.large.Neg(d.large)
		}
	}
	return d.withScale(max(d.scale, 0)), true
}

func (d decimal) digits() *big.Int {
	digits := big.NewInt(d.small)
	if d.large != nil {
		digits.Add(digits, d.large)
	}
	return digits
}

// withScale returns the same number with at least as many places.
func (d decimal) withScale(scale int) decimal {
	for d.scale < scale && d.large == nil && d.small > math.MinInt64/10 && d.small < math.MaxInt64/10 {
		d.small, d.scale = d.small*10, d.scale+1
	}
	if d.scale >= scale {
		return d
	}
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale-d.scale)), nil)
	return decimal{large: power.Mul(power, d.digits()), scale: scale}
}

func (d decimal) plus(other decimal) decimal {
	d, other = d.withScale(other.scale), other.withScale(d.scale)
	sum := d.small + other.small
	if overflows := (sum > d.small) != (other.small > 0); !overflows && other.large == nil {
		d.small = sum
		return d
	}
	digits := d.digits()
	return decimal{large: digits.Add(digits, other.digits()), scale: d.scale}
}

// weight is about the memory that it takes besides itself.
func (d decimal) weight() int {
	if d.large == nil {
		return 0
	}
	return 64 + d.large.BitLen()/8
}

// parts returns the sign, and the digits before and after the point without needless zeros.
func (d decimal) parts() (negative bool, whole, fraction string) {
	digits := strconv.FormatInt(d.small, 10)
	if d.large != nil {
		digits = d.digits().String()
	}
	digits, negative = strings.CutPrefix(digits, "-")
	digits = strings.Repeat("0", max(d.scale+1-len(digits), 0)) + digits
	return negative, digits[:len(digits)-d.scale], strings.TrimRight(digits[len(digits)-d.scale:], "0")
}

// String is the same for equal numbers, and has no exponent.
func (d decimal) String() string {
	negative, text, fraction := d.parts()
	if fraction != "" {
		text += "." + fraction
	}
	if negative {
		return "-" + text
	}
	return text
}

// appendDescending appends bytes that sort the largest number first: its sign, how long its whole part is, its digits and an end.
func (d decimal) appendDescending(entry []byte) []byte {
	negative, whole, fraction := d.parts()
	sign := byte(0)
	if negative {
		sign = 1
	}
	from := len(entry) + 1
	entry = append(append(append(spill.AppendOrdered(append(entry, sign), int64(len(whole))), whole...), fraction...), 0)
	for i := from; i < len(entry) && !negative; i++ {
		entry[i] = ^entry[i]
	}
	return entry
}
