#include "lab/course/document.h"

#include "lab/course/suggest.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool node_complain(struct node node, const char *format, ...)
{
    struct document *document = node.document;
    if (document->has_failed)
        return false;
    document->has_failed = true;
    struct text complaint = {.arena = document->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(&complaint, format, arguments);
    va_end(arguments);
    const char *line = file_line(document->arena, &document->file, (int)node.line);
    if (line && strlen(line) < 200)
        text_addf(&complaint, "\n    %s\n    %*s", line, (int)node.column, "^");
    error_set(document->err, ERROR_USAGE, "%s:%zu: %s", document->file.path, node.line, complaint.data);
    return true;
}

static const char *scalar_of(const yaml_node_t *yaml)
{
    return yaml && yaml->type == YAML_SCALAR_NODE ? (const char *)yaml->data.scalar.value : NULL;
}

static struct node node_at(struct document *document, yaml_node_t *yaml, const char *key, yaml_mark_t mark)
{
    const char *text = scalar_of(yaml);
    bool is_null = text && yaml->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                   (!*text || str_equal(text, "~") || strcasecmp(text, "null") == 0);
    return (struct node){document, is_null ? NULL : yaml, key, mark.line + 1, mark.column + 1};
}

static const char *likely_cure(struct document *document, yaml_mark_t mark)
{
    const char *line = file_line(document->arena, &document->file, (int)mark.line + 1);
    if (line && strchr(line, '\t'))
        return "indent with spaces, not tabs";
    if (line && str_starts_with(line, "```"))
        return "remove the lines of backquotes";
    /* It looks like a space, and often breaks only a later line. */
    if (strstr(document->file.bytes, "\xc2\xa0"))
        return "the file holds a no-break space, as text from a web page often does: type a plain one there";
    return "check the indentation, brackets and quotes there";
}

static void complain_of_syntax(struct document *document, const yaml_parser_t *parser)
{
    yaml_mark_t mark = parser->problem_mark;
    bool is_encoding = parser->error == YAML_READER_ERROR;
    for (size_t i = 0; is_encoding && i < parser->problem_offset && i < document->file.length; i++)
        mark.line += document->file.bytes[i] == '\n';
    const char *context = !parser->context ? ""
                                           : str_format(document->arena, " %s that starts on line %zu",
                                                        parser->context, parser->context_mark.line + 1);
    node_complain(node_at(document, NULL, NULL, mark), "%s%s", parser->problem ? parser->problem : "bad YAML",
                  context);
    error_advise(document->err, "%s",
                 is_encoding ? "save the file as UTF-8 text" : likely_cure(document, mark));
}

static void refuse_second_document(struct document *document, yaml_parser_t *parser)
{
    yaml_document_t second;
    if (!yaml_parser_load(parser, &second)) {
        complain_of_syntax(document, parser);
        return;
    }
    struct node root = node_at(document, yaml_document_get_root_node(&second), NULL, second.start_mark);
    if (root.yaml && node_complain(root, "a second document starts here"))
        error_advise(document->err, "remove the '---' line");
    yaml_document_delete(&second);
}

struct node document_open(struct document *document, struct arena *arena, struct file file, struct error *err)
{
    *document = (struct document){.arena = arena, .file = file, .err = err};
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)file.bytes, file.length);
    document->is_loaded = yaml_parser_load(&parser, &document->yaml);
    if (document->is_loaded)
        refuse_second_document(document, &parser);
    else
        complain_of_syntax(document, &parser);
    yaml_parser_delete(&parser);
    yaml_node_t *root = document->is_loaded ? yaml_document_get_root_node(&document->yaml) : NULL;
    return node_at(document, root, "the file", root ? root->start_mark : (yaml_mark_t){0});
}

bool document_close(struct document *document)
{
    if (document->is_loaded)
        yaml_document_delete(&document->yaml);
    return !document->has_failed;
}

static bool node_has_type(struct node node, yaml_node_type_t type, const char *wanted)
{
    if (node.yaml && node.yaml->type != type)
        node_complain(node, "%s must be %s", node.key, wanted);
    return node.yaml && !node.document->has_failed;
}

size_t node_pair_count(struct node mapping)
{
    if (!node_has_type(mapping, YAML_MAPPING_NODE, "a mapping, with lines of 'key: value'"))
        return 0;
    return (size_t)(mapping.yaml->data.mapping.pairs.top - mapping.yaml->data.mapping.pairs.start);
}

static struct node pair_key(struct node mapping, size_t index)
{
    yaml_node_t *key =
        yaml_document_get_node(&mapping.document->yaml, mapping.yaml->data.mapping.pairs.start[index].key);
    return (struct node){mapping.document, key, "a key", key->start_mark.line + 1,
                         key->start_mark.column + 1};
}

struct node node_pair(struct node mapping, size_t index)
{
    yaml_node_t *value =
        yaml_document_get_node(&mapping.document->yaml, mapping.yaml->data.mapping.pairs.start[index].value);
    return node_at(mapping.document, value, node_text(pair_key(mapping, index), ""), value->start_mark);
}

void node_expect_keys(struct node mapping, const char *const *keys)
{
    for (size_t i = 0; i < node_pair_count(mapping); i++) {
        struct node key = pair_key(mapping, i);
        const char *name = node_text(key, "");
        const char *const *known = keys;
        while (known && *known && !str_equal(*known, name))
            known++;
        if (known && !*known && node_complain(key, "unknown key '%s'", name))
            suggest_in_error(mapping.document->err, name, keys, "keys here");
        for (size_t earlier = 0; earlier < i; earlier++)
            if (str_equal(scalar_of(pair_key(mapping, earlier).yaml), name) &&
                node_complain(key, "'%s' was already given on line %zu", name,
                              pair_key(mapping, earlier).line))
                error_advise(mapping.document->err, "remove or rename one of them");
    }
}

struct node node_get(struct node mapping, const char *key)
{
    for (size_t i = 0; i < node_pair_count(mapping); i++)
        if (str_equal(scalar_of(pair_key(mapping, i).yaml), key))
            return node_pair(mapping, i);
    return (struct node){mapping.document, NULL, key, mapping.line, mapping.column};
}

struct node node_require(struct node mapping, const char *key)
{
    struct node value = node_get(mapping, key);
    if (!value.yaml && node_complain(value, "'%s' is missing", key))
        error_advise(mapping.document->err, "add '%s:' with a value", key);
    return value;
}

size_t node_item_count(struct node list)
{
    if (!node_has_type(list, YAML_SEQUENCE_NODE, "a list, such as [a, b]"))
        return 0;
    return (size_t)(list.yaml->data.sequence.items.top - list.yaml->data.sequence.items.start);
}

struct node node_item(struct node list, size_t index)
{
    yaml_node_t *item =
        yaml_document_get_node(&list.document->yaml, list.yaml->data.sequence.items.start[index]);
    return node_at(list.document, item, str_format(list.document->arena, "each item of %s", list.key),
                   item->start_mark);
}

bool node_is_text(struct node node)
{
    return scalar_of(node.yaml) != NULL;
}

const char *node_text(struct node node, const char *otherwise)
{
    if (!node_has_type(node, YAML_SCALAR_NODE, "a single value"))
        return otherwise;
    if (strlen(scalar_of(node.yaml)) != node.yaml->data.scalar.length)
        node_complain(node, "%s holds a NUL character", node.key);
    return str_copy(node.document->arena, scalar_of(node.yaml));
}

double node_number(struct node node, double otherwise)
{
    const char *text = node_text(node, NULL);
    double number;
    if (text && str_to_double(text, &number) && isfinite(number))
        return number;
    if (text)
        node_complain(node, "%s must be a number, not '%s'", node.key, text);
    return otherwise;
}

int64_t node_integer(struct node node, int64_t lowest, int64_t highest, int64_t otherwise)
{
    const char *text = node_text(node, NULL);
    int64_t number;
    if (text && str_to_int(text, &number) && number >= lowest && number <= highest)
        return number;
    if (text)
        node_complain(node, "%s must be a whole number from %" PRId64 " to %" PRId64 ", not '%s'", node.key,
                      lowest, highest, text);
    return otherwise;
}

bool node_flag(struct node node, bool otherwise)
{
    static const char *const spellings[] = {"false", "true", "no", "yes", "off", "on"};
    const char *text = node_text(node, NULL);
    for (size_t i = 0; text && i < COUNT_OF(spellings); i++)
        if (strcasecmp(text, spellings[i]) == 0)
            return i % 2;
    if (text)
        node_complain(node, "%s must be true or false, not '%s'", node.key, text);
    return otherwise;
}

bool parse_duration_ms(const char *text, double *ms)
{
    static const struct {
        const char *name;
        double ms;
    } units[] = {{"ms", 1},     {"", 1e3},      {"s", 1e3},       {"m", 60e3},      {"min", 60e3},
                 {"h", 3600e3}, {"d", 86400e3}, {"day", 86400e3}, {"days", 86400e3}};
    char *unit;
    double number = strtod(text, &unit);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (str_equal(unit + strspn(unit, " "), units[i].name)) {
            *ms = number * units[i].ms;
            return *ms > 0 && isfinite(*ms);
        }
    return false;
}

double node_duration_ms(struct node node, double otherwise)
{
    const char *text = node_text(node, NULL);
    double ms;
    if (text && parse_duration_ms(text, &ms))
        return ms;
    if (text)
        node_complain(node, "%s must be a time such as 500ms, 10s or 2m, not '%s'", node.key, text);
    return otherwise;
}

int node_choice(struct node node, const char *const *choices, int otherwise)
{
    const char *text = node_text(node, NULL);
    for (int i = 0; text && choices[i]; i++)
        if (str_equal(choices[i], text))
            return i;
    if (text && node_complain(node, "%s cannot be '%s'", node.key, text))
        suggest_in_error(node.document->err, text, choices, "choices");
    return otherwise;
}

struct strings node_texts(struct node node)
{
    struct strings texts = {0};
    if (node_is_text(node)) {
        strings_add(node.document->arena, &texts, node_text(node, ""));
        return texts;
    }
    for (size_t i = 0; i < node_item_count(node); i++) {
        struct node item = node_item(node, i);
        if (!item.yaml)
            node_complain(item, "%s needs a value", item.key);
        strings_add(node.document->arena, &texts, node_text(item, ""));
    }
    return texts;
}
