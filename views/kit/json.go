package kit

import (
	"kwhere/internal/serde/jsontext"
	"kwhere/themes"
)

// JSONRoles gives each kind of token its role.
var JSONRoles = [...]themes.Role{
	jsontext.Punctuation: themes.Dim, jsontext.Key: themes.Name, jsontext.String: themes.String, jsontext.Number: themes.Number,
	jsontext.Bool: themes.Literal, jsontext.Null: themes.Literal, jsontext.Invalid: themes.Plain,
}
