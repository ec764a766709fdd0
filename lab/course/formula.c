#include "lab/course/formula.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { NESTING_LIMIT = 32 };

/* Doubles hold every whole number up to this exactly. */
static const double EXACT_LIMIT = 0x1p53;

struct parser {
    struct arena *arena;
    const char *rest;
    const struct strings *names;
    const double *values;
    int depth;
    const char *fault;
};

static double give_up(struct parser *parser, const char *fault)
{
    if (!parser->fault)
        parser->fault = fault;
    parser->rest = "";
    return 0;
}

/* The next character, if it is one of these; else 0. */
static char take(struct parser *parser, const char *signs)
{
    parser->rest += strspn(parser->rest, " \t\n");
    if (!*parser->rest || !strchr(signs, *parser->rest))
        return 0;
    return *parser->rest++;
}

static double parse_sum(struct parser *parser);

static double parse_factor(struct parser *parser)
{
    if (take(parser, "(")) {
        double value =
            ++parser->depth > NESTING_LIMIT ? give_up(parser, "it is nested too deeply") : parse_sum(parser);
        parser->depth--;
        return take(parser, ")") ? value : give_up(parser, "a ')' is missing");
    }
    size_t length = 0;
    while (isalnum((unsigned char)parser->rest[length]) || parser->rest[length] == '_')
        length++;
    if (length == 0)
        return give_up(parser, "a number or a name is missing");
    const char *word = str_slice(parser->arena, parser->rest, length);
    parser->rest += length;
    int64_t number;
    if (str_to_int(word, &number))
        return (double)number;
    for (size_t i = 0; i < parser->names->count; i++)
        if (str_equal(parser->names->items[i], word))
            return parser->values[i];
    return give_up(parser, str_format(parser->arena, "'%s' is not a whole-number scalar argument", word));
}

static double parse_product(struct parser *parser)
{
    double value = parse_factor(parser);
    for (char sign; (sign = take(parser, "*/"));) {
        double other = parse_factor(parser);
        if (sign == '/' && other == 0)
            return give_up(parser, "it divides by zero");
        value = sign == '*' ? value * other : trunc(value / other);
        if (fabs(value) > EXACT_LIMIT)
            return give_up(parser, "it is too large");
    }
    return value;
}

static double parse_sum(struct parser *parser)
{
    double value = parse_product(parser);
    for (char sign; (sign = take(parser, "+-"));)
        value += sign == '+' ? parse_product(parser) : -parse_product(parser);
    return fabs(value) > EXACT_LIMIT ? give_up(parser, "it is too large") : value;
}

const char *formula_evaluate(struct arena *arena, const char *formula, const struct strings *names,
                             const double *values, int64_t *result)
{
    struct parser parser = {.arena = arena, .rest = formula, .names = names, .values = values};
    *result = (int64_t)parse_sum(&parser);
    if (*parser.rest)
        give_up(&parser, str_format(arena, "'%s' is not understood", parser.rest));
    return parser.fault;
}
