#include "runners/places/quote.h"

enum { QUOTED_LINES = 6, QUOTED_LINE_BYTES = 240 };

const char *quote_said(struct arena *arena, const char *said)
{
    struct strings lines = str_split(arena, said, "\r\n");
    struct text quoted = {.arena = arena};
    for (size_t i = lines.count > QUOTED_LINES ? lines.count - QUOTED_LINES : 0; i < lines.count; i++) {
        text_add(&quoted, lines.count == 1 ? ": " : quoted.length == 0 ? ":\n    " : "\n    ");
        for (size_t j = 0; lines.items[i][j] && j < QUOTED_LINE_BYTES; j++)
            text_add_bytes(&quoted, (unsigned char)lines.items[i][j] < ' ' ? " " : &lines.items[i][j], 1);
    }
    return text_string(&quoted);
}
