/* SPDX-License-Identifier: BSD-3-Clause */
/* The wrapper compilers: one program, which takes its language from the name it is called by. */
#include "opal/config.h"
#include "opal/util/log.h"
#include "opal/util/path.h"
#include "opal/util/strv.h"
#include "opal/util/text.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The first row serves any other name. */
static const struct language {
    const char *commands; /* a shell pattern */
    const char *name;
    const char *compiler;
    const char *compiler_variable, *flags_variable;
    const char *libraries;
} languages[] = {
    {"mpicc?(.*)", "C", OPAL_CC, "OMPI_CC", "OMPI_CFLAGS", "mpi_abi"},
    {"mpi@(cxx|c++|CC)?(.*)", "C++", OPAL_CXX, "OMPI_CXX", "OMPI_CXXFLAGS", "mpi_abi"},
#ifdef OPAL_FC
    {"mpif@(ort|90|77)?(.*)", "Fortran", OPAL_FC, "OMPI_FC", "OMPI_FCFLAGS", "mpifort_abi mpi_abi"},
#endif
};

/* In the order in which they appear in a command. */
enum part {
    COMPILER = 1 << 0,
    ARGUMENTS = 1 << 1,
    COMPILE_FLAGS = 1 << 2,
    LINK_FLAGS = 1 << 3,
    INCLUDE_DIRS = 1 << 4,
    LIBRARY_DIRS = 1 << 5,
    LIBRARY_NAMES = 1 << 6,
    VERSION_LINE = 1 << 7,
    HELP = 1 << 8,
};

static const struct query {
    const char *option; /* with one dash or two */
    unsigned parts;     /* 0 for the command that would run */
    const char *help;
} queries[] = {
    {"showme", 0, "the command that would run"},
    {"show", 0, "the same"},
    {"showme:command", COMPILER, "the compiler"},
    {"showme:compile", COMPILE_FLAGS, "the flags for compiling"},
    {"showme:link", LINK_FLAGS, "the flags for linking"},
    {"showme:incdirs", INCLUDE_DIRS, "the folder of the headers"},
    {"showme:libdirs", LIBRARY_DIRS, "the folder of the libraries"},
    {"showme:libs", LIBRARY_NAMES, "the names of the libraries"},
    {"showme:libdirs_static", LIBRARY_DIRS, "the same as libdirs: there are no static libraries"},
    {"showme:libs_static", LIBRARY_NAMES, "the same as libs"},
    {"compile-info", COMPILER | COMPILE_FLAGS, "the compiler with its flags for compiling"},
    {"link-info", COMPILER | COMPILE_FLAGS | LINK_FLAGS, "the compiler with all its flags"},
    {"showme:version", VERSION_LINE, "the version"},
    {"showme:help", HELP, "this list"},
};

struct call {
    const struct language *language;
    const struct query *query; /* NULL to run the compiler */
    char **arguments;          /* for the compiler */
    char **words;              /* the result */
    int status;                /* the first failure */
};

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static const struct language *find_language(const char *command)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(languages); i++) {
        if (matches(languages[i].commands, command))
            return &languages[i];
    }
    return NULL;
}

static const struct query *find_query(const char *argument)
{
    for (size_t i = 0; *argument == '-' && i < OPAL_COUNT_OF(queries); i++) {
        if (strcmp(argument + 1 + (argument[1] == '-'), queries[i].option) == 0)
            return &queries[i];
    }
    return NULL;
}

static int read_arguments(struct call *call, char **argv)
{
    int status = OPAL_OK;
    for (; *argv && !status; argv++) {
        const struct query *query = find_query(*argv);
        if (query)
            call->query = query;
        else if (matches("?(-)-showme:*", *argv))
            status = opal_fail(OPAL_ERR_BAD_INPUT, "unknown option %s; try --showme:help", *argv);
        else
            status = opal_strv_add(&call->arguments, *argv);
    }
    return status;
}

static bool any_argument(const struct call *call, const char *pattern)
{
    for (char **argument = call->arguments; argument && *argument; argument++) {
        if (matches(pattern, *argument))
            return true;
    }
    return false;
}

/* With nothing to work on, as in "mpicc -v", a library would make the compiler try to link. */
static unsigned parts_of_command(const struct call *call)
{
    bool has_input =
        any_argument(call, "@([!-]*|-|-l*|-Wl,*)") || (call->query && !call->arguments);
    bool stops_early = any_argument(call, "-@(c|E|S|M|MM|fsyntax-only)");
    return COMPILER | ARGUMENTS | COMPILE_FLAGS | (has_input && !stops_early ? LINK_FLAGS : 0);
}

static void add(struct call *call, const char *prefix, const char *text)
{
    if (!call->status)
        call->status = opal_strv_addf(&call->words, "%s%s", prefix, text);
}

static void add_variable(struct call *call, const char *name, const char *otherwise)
{
    const char *text = getenv(name);
    if (!text || !text[strspn(text, " \t")])
        text = otherwise;
    if (!call->status && (call->status = opal_split_words(text, &call->words)))
        opal_error_set("%s: %s", name, opal_error_text());
}

static void add_libraries(struct call *call, const char *prefix)
{
    char **names = NULL;
    if (!call->status)
        call->status = opal_split_words(call->language->libraries, &names);
    for (char **name = names; name && *name; name++)
        add(call, prefix, *name);
    opal_strv_free(names);
}

static void add_link_flags(struct call *call)
{
    const char *folder = opal_install_dir(OPAL_DIR_LIB);
    add_variable(call, "OMPI_LDFLAGS", "");
    add(call, "-L", folder);
    if (strchr(folder, ',')) { /* -Wl would split it there */
        add(call, "-Xlinker", "");
        add(call, "-rpath=", folder);
    } else {
        add(call, "-Wl,-rpath,", folder);
    }
    add_libraries(call, "-l");
    add_variable(call, "OMPI_LIBS", "");
}

static int compose(struct call *call, unsigned parts)
{
    if (parts & COMPILER)
        add_variable(call, call->language->compiler_variable, call->language->compiler);
    if (parts & ARGUMENTS && !call->status)
        call->status = opal_strv_add_all(&call->words, call->arguments);
    if (parts & COMPILE_FLAGS) {
        add(call, "-I", opal_install_dir(OPAL_DIR_INCLUDE));
        add_variable(call, "OMPI_CPPFLAGS", "");
        add_variable(call, call->language->flags_variable, "");
    }
    if (parts & LINK_FLAGS)
        add_link_flags(call);
    if (parts & INCLUDE_DIRS)
        add(call, "", opal_install_dir(OPAL_DIR_INCLUDE));
    if (parts & LIBRARY_DIRS)
        add(call, "", opal_install_dir(OPAL_DIR_LIB));
    if (parts & LIBRARY_NAMES)
        add_libraries(call, "");
    return call->status;
}

/* CMake understands a path with a space only in double quotes that follow the flag. */
static void print_word(const char *word)
{
    int flag = matches("-[IL]*", word) ? 2 : matches("-Wl,*", word) ? 4 : 0;
    if (flag && strchr(word, ' ') && !strpbrk(word, "\"$`\\!"))
        printf("%.*s\"%s\"", flag, word, word + flag);
    else
        opal_put_shell_word(stdout, word);
}

static void print_help(const struct language *language)
{
    printf("Usage: %s [QUERY] [COMPILER ARGUMENT]...\n"
           "Compile and link an MPI program in %s. %s names another compiler.\n"
           "A query compiles nothing, and prints:\n",
           program_invocation_short_name, language->name, language->compiler_variable);
    for (size_t i = 0; i < OPAL_COUNT_OF(queries); i++)
        printf("  --%-22s %s\n", queries[i].option, queries[i].help);
}

static int answer(const struct call *call)
{
    if (call->query->parts & HELP)
        print_help(call->language);
    if (call->query->parts & VERSION_LINE)
        printf("%s: %s (Language: %s)\n", program_invocation_short_name, PACKAGE_STRING,
               call->language->name);
    for (char **word = call->words; word && *word; word++) {
        print_word(*word);
        putchar(word[1] ? ' ' : '\n');
    }
    return fflush(stdout) ? opal_fail_errno("cannot write") : OPAL_OK;
}

/* Returns the status that a shell would give. */
static int run_compiler(const struct call *call)
{
    const char *variable = call->language->compiler_variable;
    if (find_language(basename(call->words[0]))) {
        opal_warn("%s must name a compiler, not the wrapper %s", variable, call->words[0]);
        return 1;
    }
    execvp(call->words[0], call->words);
    int cause = errno;
    opal_warn("cannot run the compiler '%s': %s; set %s to choose another", call->words[0],
              strerror(cause), variable);
    return cause == ENOENT ? 127 : 126;
}

int main(int argc, char **argv)
{
    static struct call call;
    call.language = find_language(program_invocation_short_name) ?: &languages[0];
    int status = read_arguments(&call, argv + 1);
    if (!status)
        status = compose(&call, call.query && call.query->parts ? call.query->parts
                                                                : parts_of_command(&call));
    if (!status && !call.query)
        return run_compiler(&call);
    if (!status)
        status = answer(&call);
    if (status)
        opal_warn("%s", opal_error_text());
    return status ? 1 : 0;
}
