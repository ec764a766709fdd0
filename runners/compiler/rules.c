/* What nvcc refuses and C++ would accept, and what the emulator cannot run. A rule applies only where the
 * fault is certain. */
#include "runners/compiler/rewrite.h"

/* The declarations of the functions that have one name. */
struct namesakes {
    bool has_kernel, has_other, has_host_definition;
};

static bool is_plain_host_function(const struct declaration *function)
{
    return !runs_on_device(function) && !function->is_constexpr && !function->in_class;
}

static struct namesakes find_namesakes(const struct rewriter *rewriter, const struct token *name)
{
    struct namesakes found = {0};
    bool has_device_version = false;
    for (size_t i = 0; i < rewriter->outline.declarations.count; i++) {
        const struct declaration *function = &rewriter->outline.declarations.items[i];
        if (!function->name || !tokens_equal(&rewriter->tokens[function->name], name))
            continue;
        found.has_kernel |= (function->marks & MARK_GLOBAL) != 0;
        found.has_other |= !(function->marks & MARK_GLOBAL);
        found.has_host_definition |= function->body && is_plain_host_function(function);
        has_device_version |= !is_plain_host_function(function);
    }
    /* CUDA has its own overloads of these, which may not rank as the emulator's do. */
    found.has_host_definition &= !has_device_version && !token_is_any(name, "min max abs");
    return found;
}

static void suspect(struct rewriter *rewriter, size_t call, const char *message)
{
    const struct token *t = rewriter->tokens;
    struct arena *arena = rewriter->unit->arena;
    const char *name = token_string(arena, &t[call]);
    bool is_marked = false;
    for (size_t i = 0; i < rewriter->problems.count; i++)
        is_marked |= str_equal(rewriter->problems.items[i].suspect, name);
    rewriter_complain(rewriter, call, message)->suspect = name;
    for (size_t i = 0; !is_marked && i < rewriter->outline.declarations.count; i++) {
        const struct declaration *function = &rewriter->outline.declarations.items[i];
        size_t first = function->specifiers;
        if (!function->name || !tokens_equal(&t[function->name], &t[call]) || token_is(&t[first], "template"))
            continue;
        if (token_is(&t[first], "extern") && t[first + 1].kind == TOKEN_LITERAL)
            first += 2;
        unit_insert_before(rewriter->unit, first,
                           str_format(arena, "__attribute__((deprecated(\"" SUSPECT_TAG "%s:\")))", name));
    }
}

static size_t after_template_arguments(const struct unit *unit, size_t name)
{
    const struct token *t = unit->tokens.items;
    size_t close =
        token_is(&t[name + 1], "<") && !launch_opener_end(t, name + 1) ? angle_end(unit, name + 1) : 0;
    return (close ? close : name) + 1;
}

static size_t count_mentions(const struct rewriter *rewriter, const struct token *name, bool on_its_line)
{
    size_t count = 0;
    for (const struct token *token = rewriter->tokens + 1; token->kind != TOKEN_END; token++)
        count += tokens_equal(token, name) &&
                 (!on_its_line || (token->line == name->line && token->file == name->file));
    return count;
}

static void check_launch(struct rewriter *rewriter, size_t name, struct namesakes callee)
{
    const char *text = token_string(rewriter->unit->arena, &rewriter->tokens[name]);
    if (callee.has_other && !callee.has_kernel &&
        count_mentions(rewriter, &rewriter->tokens[name], true) == 1)
        suspect(rewriter, name,
                str_format(rewriter->unit->arena,
                           "'%s' cannot be launched, because it is not a kernel; declare it __global__",
                           text));
}

static void check_call(struct rewriter *rewriter, const struct declaration *caller, size_t name,
                       struct namesakes callee)
{
    const struct token *t = rewriter->tokens;
    struct arena *arena = rewriter->unit->arena;
    const char *text = token_string(arena, &t[name]);
    /* nvcc judges a template only when it is instantiated, and an inline function only when it is used. */
    bool is_surely_compiled =
        !runs_on_host(caller) && !caller->in_class &&
        (caller->marks & MARK_GLOBAL
             ? !caller->is_template || count_mentions(rewriter, &t[caller->name], false) > 1
             : !caller->is_template && count_mentions(rewriter, &t[caller->name], false) > 1);
    if (callee.has_kernel && !callee.has_other && count_mentions(rewriter, &t[name], true) == 1)
        suspect(
            rewriter, name,
            str_format(
                arena,
                "the kernel '%s' is called without a launch configuration; write %s<<<grid, block>>>(...)",
                text, text));
    else if (callee.has_host_definition && is_surely_compiled)
        suspect(rewriter, name,
                str_format(arena,
                           "device code cannot call the host function '%s'; declare it __device__, or "
                           "__host__ __device__ if both sides use it",
                           text));
}

static void check_calls(struct rewriter *rewriter, const struct declaration *caller)
{
    const struct token *t = rewriter->tokens;
    for (size_t i = caller->body; i < caller->last; i++) {
        if (token_is_any(&t[i], "sizeof decltype noexcept alignof typeof __typeof__") &&
            token_is(&t[i + 1], "("))
            i = t[i + 1].partner;
        if (!runs_on_host(caller) && launch_opener_end(t, i))
            rewriter_complain(rewriter, i, "dynamic parallelism (a launch from device code)")
                ->is_unsupported = true;
        if (t[i].kind != TOKEN_WORD || token_is_any(&t[i - 1], ". -> sizeof"))
            continue;
        size_t next = after_template_arguments(rewriter->unit, i);
        bool is_launch = launch_opener_end(t, next);
        if (!is_launch && !token_is(&t[next], "("))
            continue;
        struct namesakes callee = find_namesakes(rewriter, &t[i]);
        if (is_launch)
            check_launch(rewriter, i, callee);
        else if (callee.has_kernel || callee.has_host_definition)
            check_call(rewriter, caller, i, callee);
    }
}

static void check_result_type(struct rewriter *rewriter, const struct declaration *kernel)
{
    const struct token *t = rewriter->tokens;
    size_t i = kernel->name - 1;
    while (i > kernel->first && t[i].instead)
        i--;
    if (token_is_any(&t[i], "* & bool char short int long unsigned float double size_t"))
        rewriter_complain(rewriter, kernel->name,
                          str_format(rewriter->unit->arena,
                                     "the kernel '%s' must return void; write its result to device memory",
                                     token_string(rewriter->unit->arena, &t[kernel->name])));
}

static void check_assembly(struct rewriter *rewriter, const struct declaration *function)
{
    struct token *t = rewriter->tokens;
    for (size_t i = function->body; i < function->last; i++) {
        if (!token_is_any(&t[i], "asm __asm__ __asm"))
            continue;
        size_t open = i + 1 + (t[i + 1].kind == TOKEN_WORD);
        if (!token_is(&t[open], "(") || (token_is(&t[open + 1], "\"\"") && t[open + 2].kind != TOKEN_LITERAL))
            continue;
        /* Headers are full of helpers that a program never calls. Another source still might. */
        if (function->marks & MARK_GLOBAL || count_mentions(rewriter, &t[function->name], false) > 1) {
            rewriter_complain(rewriter, i, "inline PTX")->is_unsupported = true;
        } else {
            rewriter_erase(rewriter, i, t[open].partner);
            t[i].instead = "::lab_unsupported(\"inline PTX\")";
        }
    }
}

void enforce_rules(struct rewriter *rewriter)
{
    for (size_t i = 0; i < rewriter->outline.declarations.count; i++) {
        const struct declaration *function = &rewriter->outline.declarations.items[i];
        if (!function->name || rewriter->tokens[function->name].file->is_system)
            continue;
        if (function->marks & MARK_GLOBAL)
            check_result_type(rewriter, function);
        if (function->body)
            check_calls(rewriter, function);
        if (function->body && runs_on_device(function) &&
            (!runs_on_host(function) || !rewriter->unit->names_cuda_arch))
            check_assembly(rewriter, function);
    }
}
