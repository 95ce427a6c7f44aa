package stakes

var Born = born
