/* The messages of the Model Context Protocol, which are JSON-RPC 2.0, one to a line. */
#pragma once

#include "serve/mcp/tool.h"

enum { MCP_MOST_LINE_BYTES = 4 << 20 };

typedef enum {
    MCP_IGNORED, /* An empty line, a reply, or a notification that asks nothing of us. */
    MCP_FAULTY,  /* It is answered with `fault`. */
    MCP_REQUEST, /* It can be answered at once. */
    MCP_CALL,    /* Of a tool, which may be slow. */
    MCP_CANCEL   /* Of the request that has `id`. */
} McpMessageKind;

typedef struct {
    McpMessageKind kind;
    const json_t *id; /* A string, a whole number or NULL. */
    const char *method;
    const json_t *params;
    int fault_code;
    const char *fault;
} McpMessage;

/* What it points to lives as long as `arena`. */
McpMessage mcp_parse(Arena *arena, Bytes line);

/* Writes the line that answers a message. Only MCP_CALL uses `setting`, which is a ToolCall with
 * its cache, monitor and packages; only one such answer may be under way at a time. */
void mcp_answer(Arena *arena, const McpMessage *message, const ToolCall *setting, Out *out);
