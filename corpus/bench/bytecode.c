/* A stack machine that runs a prime sieve and Collatz sequences. */
#include <stdint.h>
#include <stdio.h>

enum opcode { PUSH, GET, SET, LOAD, STORE, ADD, MUL, DIV, AND, LESS, EQUAL, JUMP, JUMP_IF_ZERO, CALL, RETURN, HALT };

typedef struct {
    uint8_t opcode;
    int16_t operand;
} Instruction;

typedef struct {
    const Instruction *code;
    int64_t stack[64], variables[8];
    int returns[16], depth;
    uint8_t memory[8192];
    long steps;
} Machine;

/* The value on top of the stack at HALT, or -1 after a fault. */
int64_t run(Machine *machine, int pc) {
    int64_t *top = machine->stack;
    for (;;) {
        Instruction instruction = machine->code[pc++];
        machine->steps++;
        switch (instruction.opcode) {
        case PUSH: *++top = instruction.operand; break;
        case GET: *++top = machine->variables[instruction.operand]; break;
        case SET: machine->variables[instruction.operand] = *top--; break;
        case LOAD:
            if ((uint64_t)*top >= sizeof machine->memory) return -1;
            *top = machine->memory[*top];
            break;
        case STORE:
            if ((uint64_t)top[-1] >= sizeof machine->memory) return -1;
            machine->memory[top[-1]] = top[0];
            top -= 2;
            break;
        case ADD: top--, top[0] += top[1]; break;
        case MUL: top--, top[0] *= top[1]; break;
        case DIV:
            if (*top == 0) return -1;
            top--, top[0] /= top[1];
            break;
        case AND: top--, top[0] &= top[1]; break;
        case LESS: top--, top[0] = top[0] < top[1]; break;
        case EQUAL: top--, top[0] = top[0] == top[1]; break;
        case JUMP: pc = instruction.operand; break;
        case JUMP_IF_ZERO:
            if (*top-- == 0) pc = instruction.operand;
            break;
        case CALL:
            if (machine->depth == 16) return -1;
            machine->returns[machine->depth++] = pc;
            pc = instruction.operand;
            break;
        case RETURN: pc = machine->returns[--machine->depth]; break;
        case HALT: return *top;
        default: return -1;
        }
    }
}

enum variable { N, M, COUNT };

static const Instruction sieve[] = {
    /*  0 */ {PUSH, 2}, {SET, N},
    /*  2 */ {GET, N}, {PUSH, 8000}, {LESS}, {JUMP_IF_ZERO, 35},
    /*  6 */ {GET, N}, {LOAD}, {PUSH, 0}, {EQUAL}, {JUMP_IF_ZERO, 30},
    /* 11 */ {GET, COUNT}, {PUSH, 1}, {ADD}, {SET, COUNT}, {GET, N}, {SET, M},
    /* 17 */ {GET, M}, {PUSH, 8000}, {LESS}, {JUMP_IF_ZERO, 30},
    /* 21 */ {GET, M}, {PUSH, 1}, {STORE}, {GET, M}, {GET, N}, {ADD}, {SET, M}, {JUMP, 17}, {HALT},
    /* 30 */ {GET, N}, {PUSH, 1}, {ADD}, {SET, N}, {JUMP, 2},
    /* 35 */ {GET, COUNT}, {HALT},
};

static const Instruction collatz[] = {
    /*  0 */ {GET, N}, {PUSH, 1}, {ADD}, {SET, N}, {GET, N}, {SET, M}, {CALL, 14},
    /*  7 */ {GET, N}, {PUSH, 300}, {EQUAL}, {JUMP_IF_ZERO, 0}, {GET, COUNT}, {HALT},
    /* 13 */ {RETURN},
    /* 14 */ {PUSH, 1}, {GET, M}, {LESS}, {JUMP_IF_ZERO, 13}, {GET, COUNT}, {PUSH, 1}, {ADD}, {SET, COUNT},
    /* 22 */ {GET, M}, {PUSH, 1}, {AND}, {JUMP_IF_ZERO, 33},
    /* 26 */ {GET, M}, {PUSH, 3}, {MUL}, {PUSH, 1}, {ADD}, {SET, M}, {JUMP, 14},
    /* 33 */ {GET, M}, {PUSH, 2}, {DIV}, {SET, M}, {JUMP, 14},
};

int main(void) {
    static Machine machines[] = {{.code = sieve}, {.code = collatz}};
    for (int i = 0; i < 2; i++) {
        long result = run(&machines[i], 0);
        printf("%ld after %ld steps\n", result, machines[i].steps);
    }
    return 0;
}
