package mock

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// timeVariable gives the value of NOW, which a format and then an offset may follow, as in NOW.unix+1h.
func timeVariable(name string) (value any, known bool, err error) {
	format, now := strings.TrimPrefix(name, "NOW"), time.Now().UTC()
	if at := strings.IndexAny(format, "+-"); at >= 0 {
		offset, err := time.ParseDuration(format[at:])
		if err != nil {
			return nil, false, fmt.Errorf("${%s}: the offset is a duration that stands last, as in ${NOW.unix+90m}", name)
		}
		format, now = format[:at], now.Add(offset)
	}
	switch format {
	case "":
		return now.Format(time.RFC3339), true, nil
	case ".http":
		return now.Format(http.TimeFormat), true, nil
	case ".unix":
		return now.Unix(), true, nil
	case ".unixMilli":
		return now.UnixMilli(), true, nil
	}
	return nil, false, fmt.Errorf("${%s}: %s", name, yamlfile.Unknown("format of the time", format[1:], []string{"http", "unix", "unixMilli"}))
}
