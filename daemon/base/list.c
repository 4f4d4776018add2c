#include "base/list.h"

#include <stdlib.h>
#include <string.h>

int tw_list_append(struct tw_list *list, void *item)
{
    if (list->count == list->capacity) {
        size_t capacity = list->capacity ? 2 * list->capacity : 4;
        void **items = reallocarray(list->items, capacity, sizeof *items);
        if (!items)
            return -1;
        list->items = items;
        list->capacity = capacity;
    }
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
