#include "base/list.h"

#include <stdlib.h>
#include <string.h>

int tw_list_reserve(struct tw_list *list, size_t count)
{
    if (count <= list->capacity)
        return 0;
    size_t capacity = count < 4 ? 4 : count + count / 2;
    void **items = reallocarray(list->items, capacity, sizeof *items);
    if (!items)
        return -1;
    list->items = items;
    list->capacity = capacity;
    return 0;
}

int tw_list_append(struct tw_list *list, void *item)
{
    if (tw_list_reserve(list, list->count + 1) != 0)
        return -1;
    list->items[list->count++] = item;
    return 0;
}

void tw_list_remove(struct tw_list *list, const void *item)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] == item) {
            memmove(list->items + i, list->items + i + 1, (--list->count - i) * sizeof(void *));
            return;
        }
    }
}

void tw_list_clear(struct tw_list *list, void (*destroy)(void *item))
{
    for (size_t i = 0; destroy && i < list->count; i++)
        destroy(list->items[i]);
    free(list->items);
    *list = (struct tw_list){0};
}
