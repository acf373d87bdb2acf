package kerberos

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Error is a failure to get a ticket. It never holds a key.
type Error struct{ Cause, Next string }

func (e *Error) Error() string { return e.Cause + "; " + e.Next }

// These start the causes on which a login acts.
const (
	unknownService = "the KDC knows no service "
	wrongKey       = "the KDC has another key "
)

var errNoAES = &Error{"the KDC has no AES key for this principal or service", "have one made: kwhere uses neither RC4 nor DES for sessions"}

func hasCause(err error, start string) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && strings.HasPrefix(e.Cause, start)
}

// explain words a failure of the library, which keeps only the text of the KDC's error. service is empty for the first exchange.
func explain(err error, client principal, source, service string) *Error {
	has := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(err.Error(), text) })
	}
	switch {
	case has("KRB_AP_ERR_SKEW", "clock skew", "KRB_AP_ERR_TKT_NYV", "KDC_ERR_NEVER_VALID"):
		return &Error{"this machine's clock is too far from the KDC's", "set both by NTP: Kerberos allows five minutes by default"}
	case has("KDC_ERR_C_PRINCIPAL_UNKNOWN"):
		return &Error{fmt.Sprintf("the KDC knows no principal %s", client), "check its spelling and its realm, in which case matters"}
	case has("KDC_ERR_S_PRINCIPAL_UNKNOWN", "KDC_ERR_PATH_NOT_ACCEPTED") && service != "":
		return &Error{unknownService + service,
			"set sasl.kerberos.service.name to the first part of the broker's principal, and use the host name that is its second part"}
	case has("KDC_ERR_PREAUTH_FAILED", "keytab incorrect", "matching key not found"):
		return &Error{wrongKey + fmt.Sprintf("for %s than %s", client, source),
			"get a new keytab: changing the password, or writing another keytab, makes the older ones useless"}
	case has("KDC_ERR_CLIENT_REVOKED", "KDC_ERR_KEY_EXPIRED", "KDC_ERR_NAME_EXP"):
		return &Error{fmt.Sprintf("%s is locked or has expired", client), "ask the KDC's administrator"}
	case has("KRB_AP_ERR_TKT_EXPIRED"):
		return &Error{fmt.Sprintf("the ticket of %s has expired", client), "run kinit"}
	case has("KDC_ERR_ETYPE_NOSUPP"):
		return errNoAES
	case has("Networking_Error", "does not have any defined KDCs"):
		_, last, _ := strings.Cut(err.Error(), "to KDC: ")
		return &Error{fmt.Sprintf("no KDC of %s can be reached (%s)", client.realm, strings.ReplaceAll(last, "sneding", "sending")),
			"check the realm's kdc in krb5.conf, and the way to it, which --proxy does not carry"}
	}
	return &Error{err.Error(), "try the same with kinit and kvno, which may say more"}
}
